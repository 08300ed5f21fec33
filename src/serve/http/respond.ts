import type { Context } from "hono";
import { stream, streamSSE } from "hono/streaming";
import type { StreamingApi } from "hono/utils/stream";
import type { Job, Part } from "../backend.js";
import { toApiError } from "../errors.js";
import { type Completion, dataEvent } from "./completion.js";

export interface Timing {
  readonly pingMs: number;
  /** How long an answer that is not streamed may keep its status back. */
  readonly patienceMs: number;
}

export function respondStreamed(c: Context, completion: Completion, job: Job, { pingMs }: Timing): Response {
  let body: StreamingApi | undefined;
  // Not awaited: a client that stops reading must not hold the model.
  const write = (text: string): void => void (text && body?.write(text));
  // First, so that a full queue is still a status. The job has nothing to emit before this function returns.
  const ending = job((part) => write(completion.event(part)));
  c.header("X-Accel-Buffering", "no");
  return streamSSE(c, async (opened) => {
    body = opened;
    write(completion.firstEvent());
    const last = ending.then(
      (ended) => completion.lastEvents(ended),
      (error: unknown) => dataEvent(toApiError(error).body),
    );
    write(await pinging(last, () => write(": ping\n\n"), pingMs));
  });
}

export async function respondWhole(c: Context, completion: Completion, job: Job, timing: Timing): Promise<Response> {
  const parts: Part[] = [];
  const whole = job((part) => parts.push(part)).then((ending) => completion.whole(parts, ending));
  let timer: NodeJS.Timeout | undefined;
  const patience = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), timing.patienceMs);
  });
  const inTime = await Promise.race([whole, patience]).finally(() => clearTimeout(timer));
  if (inTime) return c.json(inTime);

  // JSON may start with white space, which keeps a client from timing out.
  c.header("Content-Type", "application/json");
  c.header("Transfer-Encoding", "chunked");
  return stream(c, async (body) => {
    const last = whole.catch((error: unknown) => toApiError(error).body);
    await body.write(JSON.stringify(await pinging(last, () => void body.write("\n"), timing.pingMs)));
  });
}

function pinging<Result>(work: Promise<Result>, ping: () => void, everyMs: number): Promise<Result> {
  const timer = setInterval(ping, everyMs);
  return work.finally(() => clearInterval(timer));
}
