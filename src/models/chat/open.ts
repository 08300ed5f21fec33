import type { ServerEngineOptions } from "../../engines/server/open.js";
import { normalizeServerUrl } from "../../engines/server/url.js";
import type { Model, ModelInfo } from "../model.js";
import type { ChatSettings } from "./chat-model.js";

export interface ChatModelOptions extends ServerEngineOptions, ChatSettings {}

/** Connects to a llama-server's chat endpoint, waiting for it if it is still loading. */
export async function openChatModel(options: ChatModelOptions): Promise<Model> {
  const { emit } = options;
  const url = normalizeServerUrl(options.url);
  // undici takes a tenth of a second to import, which a local run shouldn't pay.
  const [{ ServerClient }, { inspectServer }, { inspectTemplate }, { ChatModel }] = await Promise.all([
    import("../../engines/server/client.js"),
    import("../../engines/server/props.js"),
    import("./template.js"),
    import("./chat-model.js"),
  ]);
  const client = new ServerClient(url, options.apiKey?.trim(), emit);
  try {
    const { model, software, contextSize } = await inspectServer(client, options);
    const template = await inspectTemplate(client, options.signal);
    const info: ModelInfo = {
      engine: "chat",
      name: model,
      backend: `${software} at ${url}`,
      profile: "chat",
      dialect: "chat",
      contextSize,
      rawStrings: template.rawStrings,
      // No ids are sampled or replayed here.
      vocabulary: "chat",
    };
    emit({
      type: "notice",
      level: "info",
      message: `Running ${model} on ${info.backend}, context ${info.contextSize}.`,
    });
    return new ChatModel(info, client, template, options);
  } catch (error) {
    await client.close();
    throw error;
  }
}
