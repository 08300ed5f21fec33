const BOM = "\ufeff";

/**
 * A file's new text, with the byte order mark and line endings of its present one, which a model doesn't see or
 * can't write. In a file with both endings, a line that stays keeps its own, and a new one gets the commoner.
 */
export function inFormOf(present: string, text: string): string {
  const withoutBom = (content: string): string => (content.startsWith(BOM) ? content.slice(1) : content);
  const lines = withoutBom(present).split("\n").slice(0, -1);
  const mostlyCrlf = lines.filter((line) => line.endsWith("\r")).length * 2 > lines.length;
  const odd = new Set(lines.filter((line) => line.endsWith("\r") !== mostlyCrlf).map(withoutReturn));
  for (const line of lines) if (line.endsWith("\r") === mostlyCrlf) odd.delete(withoutReturn(line));

  const ended = (line: string): string => (mostlyCrlf !== odd.has(line) ? `${line}\r` : line);
  const formed = withoutBom(text)
    .split("\n")
    .map((line, at, all) => (lines.length === 0 || at === all.length - 1 ? line : ended(withoutReturn(line))));
  return (present.startsWith(BOM) ? BOM : "") + formed.join("\n");
}

function withoutReturn(line: string): string {
  return line.endsWith("\r") ? line.slice(0, -1) : line;
}
