import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { CurbError, codeOf, messageOf } from "../../core/errors.js";

export interface ModelHeader {
  readonly name: string;
  readonly trainedContext: number | undefined;
  readonly chatTemplate: string | undefined;
}

/** Reads a GGUF file's metadata, and none of its weights. */
export async function readHeader(modelPath: string): Promise<ModelHeader> {
  const { readGgufFileInfo } = await import("node-llama-cpp");
  try {
    if (!(await stat(modelPath)).isFile()) throw new Error("it is not a file");
    const { metadata, architectureMetadata } = await readGgufFileInfo(modelPath, {
      sourceType: "filesystem",
      readTensorInfo: false,
      logWarnings: false,
    });
    return {
      name: metadata.general.name ?? basename(modelPath, ".gguf"),
      trainedContext: architectureMetadata.context_length,
      chatTemplate: metadata.tokenizer.chat_template,
    };
  } catch (error) {
    const reason = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error).replace(/\p{Cc}+/gu, " ");
    throw new CurbError(`Cannot read ${modelPath} as a model: ${reason}. Give --model a whole GGUF file.`, {
      cause: error,
    });
  }
}

export async function readChatTemplate(modelPath: string): Promise<string | undefined> {
  return (await readHeader(modelPath)).chatTemplate;
}
