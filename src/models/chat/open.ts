import { connect } from "../../engines/server/connect.js";
import type { ServerOptions } from "../../engines/server/options.js";
import type { Model, ModelInfo } from "../model.js";
import type { ChatSettings } from "./chat-model.js";

export interface ChatModelOptions extends ServerOptions, ChatSettings {}

export function openChatModel(options: ChatModelOptions): Promise<Model> {
  return connect(options, async (client, { model, backend, contextSize, parameters, slotCount }) => {
    const [{ inspectTemplate }, { ChatModel }] = await Promise.all([
      import("./template.js"),
      import("./chat-model.js"),
    ]);
    const template = await inspectTemplate(client, options.signal);
    const info: ModelInfo = {
      engine: "chat",
      name: model,
      backend,
      profile: "chat",
      dialect: "chat",
      contextSize,
      rawStrings: template.rawStrings,
      // No ids are sampled or replayed here.
      vocabulary: "chat",
      parallel: slotCount,
      parameters,
      steersThought: false,
      ownsPrompt: false,
    };
    return new ChatModel(info, client, template, options);
  });
}
