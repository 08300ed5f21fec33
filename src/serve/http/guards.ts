import { createHash, timingSafeEqual } from "node:crypto";
import { isIPv4 } from "node:net";
import type { MiddlewareHandler } from "hono";
import { ApiError } from "../errors.js";

export const TOKEN_VARIABLE = "CURB_SERVE_TOKEN";

export function isLoopback(host: string): boolean {
  return ["localhost", "::1", "[::1]"].includes(host) || (isIPv4(host) && host.startsWith("127."));
}

/** A web page can point a name of its own at 127.0.0.1, but the browser still sends that name. */
export const loopbackHostOnly: MiddlewareHandler = (c, next) => {
  if (isLoopback((c.req.header("host") ?? "").toLowerCase().replace(/:\d+$/, ""))) return next();
  throw new ApiError(403, "host_not_allowed", "The Host header must name this machine: use localhost or 127.0.0.1.");
};

/** Only browsers send an Origin, and any page may post to loopback. */
export function originsOnly(allowed: readonly string[]): MiddlewareHandler {
  return (c, next) => {
    const origin = c.req.header("origin");
    if (origin === undefined || origin === `http://${c.req.header("host")}` || allowed.includes(origin)) return next();
    throw new ApiError(403, "origin_not_allowed", "Pages of that origin are refused: name it with --allow-origin.");
  };
}

export function tokenOnly(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return (c, next) => {
    const [, bearer] = /^Bearer +(.*)$/i.exec(c.req.header("authorization") ?? "") ?? [];
    const keys = [bearer, c.req.header("x-api-key")];
    if (keys.some((sent = "") => timingSafeEqual(digest(sent), digest(token)))) return next();
    c.header("WWW-Authenticate", "Bearer");
    throw new ApiError(401, "invalid_api_key", `The API key is wrong or missing: use the server's ${TOKEN_VARIABLE}.`);
  };
}
