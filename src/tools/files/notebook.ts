import { type Node, parseTree } from "jsonc-parser";
import { formatBytes } from "../../core/text.js";

/** Plots make a notebook large, and what is left of it is small. */
export const MAX_NOTEBOOK_BYTES = 64 * 1024 * 1024;
/** A longer output that is not plain text is a table or a chart for a browser. */
const MAX_RICH_CHARS = 1000;
const MEDIA_TYPE = /^(?:application|audio|image|text|video)\//;
const DATA_URL = /(?<=;base64,)[A-Za-z0-9+/=]{100,}/g;

/** A notebook with a placeholder for each piece of encoded data. It stays JSON, so that `edit` finds what `read` shows. */
export function withoutEncodedData(notebook: string): string {
  const root = parseTree(notebook);
  const values = root ? encodedValues(root) : [];
  const parts = values.map(({ offset, length }, at) => {
    const previous = values[at - 1];
    return `${notebook.slice(previous ? previous.offset + previous.length : 0, offset)}"${placeholder(length)}"`;
  });
  const last = values.at(-1);
  const text = parts.join("") + notebook.slice(last ? last.offset + last.length : 0);
  return text.replace(DATA_URL, (data) => placeholder(data.length));
}

function placeholder(chars: number): string {
  return `[${formatBytes(chars)} of data not shown]`;
}

function encodedValues(node: Node): Node[] {
  const [key, value] = node.type === "property" ? (node.children ?? []) : [];
  const type = String(key?.value);
  if (!value || !MEDIA_TYPE.test(type)) return node.children?.flatMap(encodedValues) ?? [];
  const isText = /^text\/(?:plain|markdown|latex)$/.test(type);
  return !isText && (!/^(?:text|application)\//.test(type) || value.length > MAX_RICH_CHARS) ? [value] : [];
}
