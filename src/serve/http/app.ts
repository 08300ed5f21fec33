import type { ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import type { Backend, Job } from "../backend.js";
import { ApiError, invalid, toApiError } from "../errors.js";
import { parseRequest } from "../request.js";
import { Completion } from "./completion.js";
import { isLoopback, loopbackHostOnly, originsOnly, tokenOnly } from "./guards.js";
import type { RequestQueue } from "./queue.js";
import { respondStreamed, respondWhole, type Timing } from "./respond.js";

const MAX_BODY_MB = 4;
const RETRY_AFTER_SECONDS = "5";

export interface AppOptions extends Timing {
  readonly host: string;
  readonly token?: string;
  readonly origins: readonly string[];
  readonly queue: RequestQueue;
  /** Undefined while the model loads. */
  readonly backend: () => Backend | undefined;
  /** Hears of failures that are not the client's. */
  readonly warn: (message: string) => void;
}

export function createApp(options: AppOptions): Hono<{ Bindings: HttpBindings }> {
  const { host, token, origins, queue, warn } = options;
  const created = Math.floor(Date.now() / 1000);
  const backend = (): Backend => {
    const ready = options.backend();
    if (ready) return ready;
    throw new ApiError(503, "model_loading", "The model is still loading: try again shortly.");
  };
  const describeModel = (): object => {
    const { name, contextSize } = backend().info;
    return { id: name, object: "model", created, owned_by: "curb", context_length: contextSize };
  };
  const limit = bodyLimit({
    maxSize: MAX_BODY_MB * 1024 ** 2,
    onError: () => {
      throw new ApiError(413, "request_too_large", `The body is over ${MAX_BODY_MB} MB: send a shorter history.`);
    },
  });

  const app = new Hono<{ Bindings: HttpBindings }>();
  // Bound wider, the server goes by names that it can't know, and the token does this job.
  if (isLoopback(host)) app.use(loopbackHostOnly);
  app.use(originsOnly(origins));
  if (origins.length > 0) app.use(cors({ origin: [...origins] }));
  if (token) app.use("/v1/*", tokenOnly(token));

  app.get("/health", (c) => {
    backend();
    return c.json({ status: "ok", requests: queue.size });
  });
  app.get("/v1/models", (c) => c.json({ object: "list", data: [describeModel()] }));
  app.get("/v1/models/:id{.+}", (c) => {
    if (c.req.param("id") === backend().info.name) return c.json(describeModel());
    throw new ApiError(404, "model_not_found", "No model has that id: see /v1/models.", "model");
  });
  app.post("/v1/chat/completions", limit, async (c) => {
    const signal = untilClosed(c.env.outgoing);
    const report = (error: unknown): never => {
      const failure = toApiError(error);
      if (failure.status >= 500 && !signal.aborted) warn(failure.message);
      throw failure;
    };
    const request = parseRequest(await c.req.text());
    queue.requirePlace();
    const job = await backend().prepare(request, signal).catch(refuseDeepNesting).catch(report);
    const queued: Job = (emit) => queue.add(() => job(emit), signal).catch(report);
    const respond = request.stream ? respondStreamed : respondWhole;
    return respond(c, new Completion(request, backend().info.name), queued, options);
  });

  app.notFound(() => {
    throw new ApiError(404, "unknown_url", "No such route: use POST /v1/chat/completions, GET /v1/models or /health.");
  });
  app.onError((error, c) => {
    const { status, body } = toApiError(error);
    if (status === 429 || status === 503) c.header("Retry-After", RETRY_AFTER_SECONDS);
    // The official clients would send it twice more by themselves: minutes of work, and an agent's changes again.
    else c.header("X-Should-Retry", "false");
    return c.json(body, status);
  });
  return app;
}

function untilClosed(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.destroyed) controller.abort();
  else response.once("close", () => controller.abort());
  return controller.signal;
}

/** Everything that walks a client's JSON is recursive. */
function refuseDeepNesting(error: unknown): never {
  throw error instanceof RangeError ? invalid(null, "The body is nested too deeply: flatten its schemas.") : error;
}
