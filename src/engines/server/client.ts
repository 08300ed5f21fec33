import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { Agent, type Dispatcher, request } from "undici";
import type { ZodType } from "zod";
import { CurbError, UsageError } from "../../core/errors.js";
import type { NoticeEvent } from "../../core/progress.js";
import { Failures } from "./failures.js";

/** A slow prefill or a busy slot can keep a server silent for any length of time. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
/** Each open connection occupies one of the server's few HTTP threads. */
const MAX_CALL_CONNECTIONS = 2;
const UNAVAILABLE_POLL_MS = 250;
const MB = 1e6;
/** The ids of a few million tokens. */
const MAX_ANSWER_BYTES = 32 * MB;
const MAX_EVENT_CHARS = 4 * MB;
/** A quarter of a million tokens, each in an event of a kilobyte. */
const MAX_STREAM_BYTES = 256 * MB;

export interface Call<Answer> {
  readonly path: string;
  /** Makes it a POST. */
  readonly body?: object;
  readonly answer: ZodType<Answer>;
  readonly signal?: AbortSignal;
  /** For what a llama-server answers at once, however busy it is. Waiting for one that says it is loading is extra. */
  readonly timeoutMs?: number;
}

/** HTTP to one llama-server. It follows no redirect, so the key reaches no other origin. */
export class ServerClient {
  /** Sent with every request, for a router to choose by. */
  model: string | undefined;
  /** Comes before every path, for llama-swap to choose by. */
  prefix = "";
  readonly failures: Failures;
  // Apart, so that a stream which needs a call answered can never be holding the connection for it.
  private readonly calls = new Agent({ ...NO_TIMEOUTS, connections: MAX_CALL_CONNECTIONS });
  private readonly streams = new Agent(NO_TIMEOUTS);

  constructor(
    readonly url: string,
    private readonly apiKey: string | undefined,
    private readonly emit: (event: NoticeEvent) => void,
  ) {
    if (apiKey && /[^ -~]/.test(apiKey)) {
      throw new UsageError("CURB_API_KEY holds a character that is not printable ASCII. Copy the key again.");
    }
    this.failures = new Failures(url, apiKey);
  }

  async call<Answer>(call: Call<Answer>): Promise<Answer> {
    try {
      const response = await this.send(call, this.calls);
      return this.parse(call, await this.read(call.path, response));
    } catch (error) {
      throw this.explain(error, call);
    }
  }

  /** Yields server-sent events. Leaving early closes the connection, which cancels the work on the server. */
  async *stream<Answer>(call: Call<Answer>): AsyncGenerator<Answer> {
    try {
      const response = await this.send(call, this.streams);
      const arrived: string[] = [];
      const parser = createParser({
        maxBufferSize: MAX_EVENT_CHARS,
        onEvent: (event) => arrived.push(event.data),
        onError: ({ type }) => {
          if (type !== "max-buffer-size-exceeded") return;
          throw this.failures.tooMuch(call.path, `${MAX_EVENT_CHARS / MB} MB in one event`);
        },
      });
      const decoder = new TextDecoder();
      for await (const bytes of this.bounded(call.path, response, MAX_STREAM_BYTES)) {
        parser.feed(decoder.decode(bytes, { stream: true }));
        for (const data of arrived.splice(0)) yield this.parse(call, data);
      }
    } catch (error) {
      throw this.explain(error, call);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.calls.destroy(), this.streams.destroy()]);
  }

  private async send(call: Call<unknown>, dispatcher: Dispatcher): Promise<Dispatcher.ResponseData> {
    const { path, body, signal, timeoutMs } = call;
    const { model } = this;
    for (let attempt = 0; ; attempt++) {
      const response = await request(this.url + this.prefix + path, {
        dispatcher,
        // llama-server hangs up after a stream without saying so, which would fail the next request on that connection.
        reset: dispatcher === this.streams || undefined,
        signal: timeoutMs ? withDeadline(signal, timeoutMs) : signal,
        method: body ? "POST" : "GET",
        query: model && !body ? { model } : undefined,
        body: body && JSON.stringify({ ...body, model }),
        headers: { "content-type": "application/json", ...(this.apiKey && { authorization: `Bearer ${this.apiKey}` }) },
      });
      if (response.statusCode === 200) return response;
      const text = await this.read(path, response);
      if (response.statusCode !== 503) {
        throw this.failures.status(path, response.statusCode, text, response.headers.location);
      }
      if (attempt === 0) {
        const message = `${this.url} is not ready (HTTP 503), as while a model loads. Waiting for it.`;
        this.emit({ type: "notice", level: "info", message });
      }
      await sleep(UNAVAILABLE_POLL_MS, undefined, { signal });
    }
  }

  private read(path: string, response: Dispatcher.ResponseData): Promise<string> {
    return readText(this.bounded(path, response, MAX_ANSWER_BYTES));
  }

  private async *bounded(path: string, { body }: Dispatcher.ResponseData, maxBytes: number): AsyncGenerator<Buffer> {
    let total = 0;
    for await (const bytes of body) {
      total += bytes.length;
      if (total > maxBytes) throw this.failures.tooMuch(path, `${maxBytes / MB} MB`);
      yield bytes;
    }
  }

  private parse<Answer>({ path, answer }: Call<Answer>, json: string): Answer {
    try {
      return answer.parse(JSON.parse(json));
    } catch {
      throw this.failures.notLlamaServer(`${path} answered in another format`);
    }
  }

  private explain(error: unknown, { path, signal, timeoutMs }: Call<unknown>): unknown {
    if (signal?.aborted) return signal.reason;
    if (timeoutMs && error instanceof DOMException && error.name === "TimeoutError") {
      return this.failures.notLlamaServer(`${path} gave no answer in ${timeoutMs / 1000} s`);
    }
    return error instanceof CurbError ? error : this.failures.connection(error);
  }
}

/** Node can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, and it then never fires. */
function withDeadline(signal: AbortSignal | undefined, ms: number): AbortSignal {
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(new DOMException("", "TimeoutError")), ms).unref();
  return signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal;
}
