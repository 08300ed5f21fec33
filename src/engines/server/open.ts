import type { NoticeEvent } from "../../core/progress.js";
import type { TokenEngine } from "../engine.js";
import { usesBos } from "../request.js";
import { normalizeServerUrl } from "./url.js";

export { normalizeServerUrl };

export interface ServerEngineOptions {
  readonly url: string;
  readonly apiKey?: string;
  /** Which of a router's models to use. A plain server has only one. */
  readonly model?: string;
  readonly contextSize?: number;
  /** Cancels the opening only. */
  readonly signal?: AbortSignal;
  readonly emit: (event: NoticeEvent) => void;
}

/** Connects to a llama-server, waiting for it if it is still loading. */
export async function openServerEngine(options: ServerEngineOptions): Promise<TokenEngine> {
  const { emit } = options;
  const url = normalizeServerUrl(options.url);
  // undici takes a tenth of a second to import, which a local run shouldn't pay.
  const [{ ServerClient }, { inspectServer }, { ServerEngine }, { Vocabulary }] = await Promise.all([
    import("./client.js"),
    import("./props.js"),
    import("./server-engine.js"),
    import("./vocabulary.js"),
  ]);
  const client = new ServerClient(url, options.apiKey?.trim(), emit);
  try {
    const { model, software, contextSize, slotCount, chatTemplate, bosToken } = await inspectServer(client, options);
    const wantsBos =
      bosToken && (usesBos(chatTemplate) || (await new Vocabulary(client).prepends(bosToken, options.signal)));
    const bosText = wantsBos ? bosToken : undefined;
    const backend = `${software} at ${url}`;
    emit({ type: "notice", level: "info", message: `Running ${model} on ${backend}, context ${contextSize}.` });
    return new ServerEngine({ kind: "server", model, backend, contextSize, chatTemplate, bosText }, client, slotCount);
  } catch (error) {
    await client.close();
    throw error;
  }
}
