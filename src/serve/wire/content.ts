import { z } from "zod";
import { isRecord, jsonText } from "../../core/json.js";
import { clip } from "../../core/text.js";

const IMAGES = ["image", "image_url", "input_image", "computer_screenshot"];

const part = z.looseObject({ type: z.string() }, "expected a string or a list of parts");
export type ContentPart = z.infer<typeof part>;

/** Content as a list, whether it came as one, as a single part, as a string or not at all. */
export const contentParts = z
  .preprocess(
    (value) => [value ?? []].flat().map((item) => (typeof item === "string" ? { type: "text", text: item } : item)),
    z.array(part),
  )
  .default([]);

export const contentText = contentParts.transform((parts) => parts.map(partText).join("\n"));

/** A tool's result, which some clients send as data. */
export function resultText(value: unknown, textOf: (part: ContentPart) => string = partText): string {
  return contentParts.safeParse(value).data?.map(textOf).join("\n") ?? jsonText(value);
}

/** Whatever is not text becomes a line that says so. */
export function partText({ type, text, refusal, content, source }: ContentPart): string {
  const words = text ?? refusal;
  if (typeof words === "string") return words;
  if (type === "search_result") return resultText(content);
  if (type === "document" && isRecord(source) && (source.type === "text" || source.type === "content")) {
    return resultText(source.data ?? source.content);
  }
  const what = IMAGES.includes(type) ? "An image" : `A part of type ${JSON.stringify(clip(type, 40))}`;
  return `[${what} was left out: this model reads text only.]`;
}
