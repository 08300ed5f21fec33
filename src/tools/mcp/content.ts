import { isRecord } from "../../core/json.js";
import { clip, formatBytes, oneLine } from "../../core/text.js";

const MAX_LABEL_CHARS = 200;

/** A call's result as text. What is not text is described in a line. */
export function describeResult({ content, structuredContent }: Record<string, unknown>): string {
  const parts = Array.isArray(content) ? content.filter(isRecord) : [];
  // Beside content, it is the same data again.
  if (parts.length === 0) return JSON.stringify(structuredContent) ?? "";
  return parts.map(describePart).join("\n").toWellFormed();
}

function describePart(part: Record<string, unknown>): string {
  const { text, uri, mimeType, data, blob = data } = isRecord(part.resource) ? part.resource : part;
  if (typeof text === "string") return text;
  const size = typeof blob === "string" ? formatBytes(Buffer.byteLength(blob, "base64")) : undefined;
  const facts = [part.type, uri, mimeType, size].filter((fact) => typeof fact === "string");
  return `[Not shown: ${facts.map((fact) => oneLine(clip(fact, MAX_LABEL_CHARS))).join(", ")}]`;
}
