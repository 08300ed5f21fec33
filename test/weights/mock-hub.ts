import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { Files } from "./support.js";

export interface MockHub {
  readonly url: string;
  readonly requests: IncomingMessage[];
  /** Returns true if it has taken the request over. */
  intercept?: (request: IncomingMessage, response: ServerResponse) => unknown;
}

const PAGE_SIZE = 3;

/** A loopback hub with paged listings and ranged downloads. Other repos get a 403. */
export async function mockHub(repos: Record<string, Files>): Promise<MockHub> {
  const server = createServer((request, response) => {
    hub.requests.push(request);
    if (hub.intercept?.(request, response)) return;
    const url = new URL(request.url ?? "", hub.url);
    const [, repo = "", file] =
      /^(?:\/api\/models)?\/(.+?)\/(?:tree\/main|resolve\/main\/(.+))$/.exec(url.pathname) ?? [];
    const files = repos[repo];
    if (files === undefined) return void response.writeHead(403).end();
    if (file === undefined) return sendListing(files, url, response);
    const start = Number(/^bytes=(\d+)-$/.exec(request.headers.range ?? "")?.[1] ?? 0);
    response.writeHead(start > 0 ? 206 : 200).end(Buffer.from(files[decodeURIComponent(file)] ?? "").subarray(start));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const hub: MockHub = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests: [] };
  return hub;
}

function sendListing(files: Files, url: URL, response: ServerResponse): void {
  const entries = Object.entries(files).map(([path, content]) => ({
    type: "file",
    path,
    size: Buffer.byteLength(content),
    lfs: typeof content === "string" ? undefined : { oid: createHash("sha256").update(content).digest("hex") },
  }));
  const cursor = Number(url.searchParams.get("cursor"));
  url.searchParams.set("cursor", String(cursor + PAGE_SIZE));
  if (cursor + PAGE_SIZE < entries.length) response.setHeader("link", `<${url}>; rel="next"`);
  response.end(JSON.stringify(entries.slice(cursor, cursor + PAGE_SIZE)));
}

export function isDownload(request: IncomingMessage): boolean {
  return request.url?.includes("/resolve/") ?? false;
}

export function downloads(hub: MockHub): string[] {
  return hub.requests.filter(isDownload).map(({ url }) => url?.split("/main/")[1] ?? "");
}
