import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { Agent, fetch, type RequestInit, Response } from "undici";
import { unlessAborted } from "../../core/interruption.js";
import { FloodGuard } from "./flood-guard.js";
import type { ResolvedSettings } from "./settings.js";

const GOODBYE_MS = 1000;

/** Streamable HTTP, where only curb's own timeouts apply. The SDK follows no redirect to another origin. */
export class HttpTransport extends StreamableHTTPClientTransport {
  /** Why the server was dropped, if it was. */
  ending?: string;
  readonly #dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  readonly #guard = new FloodGuard((reason) => {
    this.ending ??= reason;
    void this.close();
  });
  #closing?: Promise<void>;

  constructor({ url = "", headers }: ResolvedSettings) {
    const guarded = (target: string | URL, init?: RequestInit) => this.#fetch(target, init);
    super(parseAddress(url), {
      requestInit: { headers: parseHeaders(headers) },
      fetch: guarded as unknown as FetchLike,
    });
    // The SDK's client calls these before its own.
    this.onmessage = (message) => this.#guard.noteMessage(message);
    this.onerror = () => this.#guard.noteWork();
  }

  override send(...args: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    this.#guard.noteSent(args[0] as JSONRPCMessage);
    return super.send(...args);
  }

  async #fetch(target: string | URL, init?: RequestInit): Promise<Response> {
    // A server can also have its stream reopened without pause.
    if (init?.method === "GET") this.#guard.noteWork();
    if (this.ending) throw new Error(this.ending);
    const response = await fetch(target, { ...init, dispatcher: this.#dispatcher });
    if (!response.body) return response;
    const counted = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, controller) => {
        this.#guard.noteBytes(chunk.length);
        if (this.ending) controller.error(new Error(this.ending));
        else controller.enqueue(chunk);
      },
    });
    const { status, statusText, headers, url } = response;
    const copy = new Response(response.body.pipeThrough(counted), { status, statusText, headers });
    return Object.defineProperty(copy, "url", { value: url });
  }

  override close(): Promise<void> {
    this.#closing ??= unlessAborted(this.terminateSession(), AbortSignal.timeout(GOODBYE_MS))
      .catch(() => {})
      .then(() => super.close())
      .then(() => this.#dispatcher.destroy());
    return this.#closing;
  }
}

/** The address is never quoted, since it may hold a key. */
function parseAddress(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('its "url" must start with http:// or https://');
  if (url.username || url.password) throw new Error('its "url" holds a password, which belongs in "headers"');
  return url;
}

/** The platform's own error quotes the value, which may be a key. */
function parseHeaders(headers: ResolvedSettings["headers"]): Headers {
  try {
    return new Headers(headers);
  } catch {
    throw new Error('one of its "headers" has a character that no header may hold, such as a line break');
  }
}
