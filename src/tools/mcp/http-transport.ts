import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { Agent, fetch, type RequestInit } from "undici";
import { unlessAborted } from "../interruption.js";
import type { ResolvedSettings } from "./settings.js";

const GOODBYE_MS = 1000;

/** Streamable HTTP, where only curb's own timeouts apply. The SDK follows no redirect to another origin. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #dispatcher: Agent;
  #closing?: Promise<void>;

  constructor({ url = "", headers }: ResolvedSettings) {
    const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
    const untimed = (target: string | URL, init?: RequestInit) => fetch(target, { ...init, dispatcher });
    super(parseAddress(url), { requestInit: { headers }, fetch: untimed as unknown as FetchLike });
    this.#dispatcher = dispatcher;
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
