import { z } from "zod";
import type { GgufMetadata, GgufValue } from "../gguf-writer.js";
import { readJson, readSourceText, type Source } from "./source.js";
import type { TokenizerFiles } from "./tokenizer-files.js";

export const TEMPLATE_FILES = ["chat_template.jinja", "chat_template.json"] as const;

/** Looks in the same places, in the same order, as llama.cpp's converter. */
export async function readSourceTemplate(source: Source, { settings }: TokenizerFiles): Promise<GgufMetadata> {
  const [jinjaFile, jsonFile] = TEMPLATE_FILES;
  const found =
    settings.chat_template ??
    (await readSourceText(source, jinjaFile))?.replaceAll("\r\n", "\n") ??
    (await readJson(source, jsonFile, z.object({ chat_template: z.string() })))?.chat_template ??
    [];
  const templates = typeof found === "string" ? [{ name: "default", template: found }] : found;
  const metadata: Record<string, GgufValue> = {};
  const otherNames: string[] = [];
  for (const { name, template: value } of templates) {
    const key = name.replace(/[^a-z0-9]/gi, "_");
    if (key !== "default") otherNames.push(key);
    metadata[`tokenizer.chat_template${key === "default" ? "" : `.${key}`}`] = { type: "string", value };
  }
  if (otherNames.length > 0) metadata["tokenizer.chat_templates"] = { type: "string[]", value: otherNames };
  return metadata;
}
