const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** A key at the start of a line, and its value with the indented lines that follow. */
const FIELD = /^["']?([\w-]+)["']?[ \t]*:(.*(?:\n(?![\w"'#-]).*)*)/gm;
const QUOTED_OR_BLOCK = /^\s*["'|>]/;

export interface Markdown {
  /** The source of each field's value, by its key in lower case. Undefined where there is no front matter. */
  readonly fields: ReadonlyMap<string, string> | undefined;
  readonly body: string;
}

/** Other agents accept much that is not YAML, so each field is taken alone, and a bad one costs no other. */
export function splitFrontMatter(content: string): Markdown {
  const text = content.replace(/\r\n?/g, "\n");
  const [head, frontMatter = ""] = FRONT_MATTER.exec(text) ?? [];
  if (!head) return { fields: undefined, body: text.trim() };
  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const fields = Array.from(
    frontMatter.replaceAll("\u00a0", " ").matchAll(FIELD),
    ([, key = "", value = ""]) => [key.toLowerCase(), value] as const,
  );
  return { fields: new Map(fields), body: text.slice(head.length).trim() };
}

/** A value as YAML reads it, on one line. Where that is not text, it is taken as it is written. */
export async function scalarOf(source: string = ""): Promise<string> {
  const { parseDocument, isScalar } = await import("yaml");
  const document = parseDocument(`key: ${source}`, { schema: "failsafe", logLevel: "error" });
  const node = document.errors.length === 0 && document.get("key", true);
  return onOneLine(isScalar(node) ? String(node.value ?? "") : source);
}

/** The same for a sentence, in which "#12" is no comment. */
export async function proseOf(source: string = ""): Promise<string> {
  return QUOTED_OR_BLOCK.test(source) ? scalarOf(source) : onOneLine(source);
}

function onOneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}
