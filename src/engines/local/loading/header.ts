import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { CurbError, codeOf, messageOf } from "../../../core/errors.js";

export interface ModelHeader {
  readonly name: string;
  readonly trainedContext: number | undefined;
  readonly chatTemplate: string | undefined;
}

/** Reads a GGUF file's metadata, and none of its weights. */
export async function readHeader(modelPath: string): Promise<ModelHeader> {
  const { readGgufFileInfo } = await import("node-llama-cpp");
  try {
    const file = await stat(modelPath);
    if (!file.isFile()) throw new Error("it is not a file");
    const { metadata, metadataSize, architectureMetadata } = await readGgufFileInfo(modelPath, {
      sourceType: "filesystem",
      readTensorInfo: false,
      logWarnings: false,
    });
    // The reader takes what lies past the end of a file for zeros.
    if (metadataSize > file.size) throw new Error("it is cut short");
    if (!metadata.general || !metadata.tokenizer) throw new Error("it holds no language model");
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
