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

export interface Call<Answer> {
  readonly path: string;
  /** Makes it a POST. */
  readonly body?: object;
  readonly answer: ZodType<Answer>;
  readonly signal?: AbortSignal;
}

/** HTTP to one llama-server. It follows no redirect, so the key reaches no other origin. */
export class ServerClient {
  /** Sent with every request, for a router to choose by. */
  model: string | undefined;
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
      return this.parse(call, await response.body.text());
    } catch (error) {
      throw this.explain(error, call.signal);
    }
  }

  /** Yields server-sent events. Leaving early closes the connection, which cancels the work on the server. */
  async *stream<Answer>(call: Call<Answer>): AsyncGenerator<Answer> {
    try {
      const response = await this.send(call, this.streams);
      const arrived: string[] = [];
      const parser = createParser({ onEvent: (event) => arrived.push(event.data) });
      const decoder = new TextDecoder();
      for await (const bytes of response.body) {
        parser.feed(decoder.decode(bytes, { stream: true }));
        for (const data of arrived.splice(0)) yield this.parse(call, data);
      }
    } catch (error) {
      throw this.explain(error, call.signal);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.calls.destroy(), this.streams.destroy()]);
  }

  private async send(call: Call<unknown>, dispatcher: Dispatcher): Promise<Dispatcher.ResponseData> {
    const { path, body, signal } = call;
    const { model } = this;
    for (let attempt = 0; ; attempt++) {
      const response = await request(this.url + path, {
        dispatcher,
        signal,
        method: body ? "POST" : "GET",
        query: model && !body ? { model } : undefined,
        body: body && JSON.stringify({ ...body, model }),
        headers: { "content-type": "application/json", ...(this.apiKey && { authorization: `Bearer ${this.apiKey}` }) },
      });
      if (response.statusCode === 200) return response;
      const text = await response.body.text();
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

  private parse<Answer>({ path, answer }: Call<Answer>, json: string): Answer {
    try {
      return answer.parse(JSON.parse(json));
    } catch {
      throw this.failures.notLlamaServer(`${path} answered in another format`);
    }
  }

  private explain(error: unknown, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted) return signal.reason;
    return error instanceof CurbError ? error : this.failures.connection(error);
  }
}
