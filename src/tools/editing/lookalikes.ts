import { diffChars } from "diff";

/** Each stands for one UTF-16 unit, as does the plain character, so positions hold in the folded text. */
const PLAIN_FORMS: readonly (readonly [RegExp, string])[] = [
  [/[^\P{Zs} ]/gu, " "],
  [/[‘’‚‛′ʼ]/g, "'"],
  [/[“”„‟″]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
];
/** Those, and characters that show as nothing or join the one before. */
const EASILY_MISSED = /[^\P{Zs} ]|[\p{Cf}\p{Mn}\p{Pi}\p{Pf}\u2010-\u2015\u2212…]/gu;
const MAX_CHANGED_CHARS = 1000;
const MAX_NAMED = 4;

/**
 * The same edit in the file's own characters, where `old` stands once in it but for special spaces, quotes and
 * dashes. What the edit leaves alone stays special.
 */
export function respell(
  file: string,
  old: string,
  replacement: string,
): { old: string; replacement: string } | undefined {
  const [text, before, after] = [withLf(file), withLf(old), withLf(replacement)];
  const [haystack, needle] = [plain(text), plain(before)];
  const start = haystack.indexOf(needle);
  if (start === -1 || haystack.includes(needle, start + 1)) return undefined;
  const changes = diffChars(before, after, { maxEditLength: MAX_CHANGED_CHARS });
  if (!changes) return undefined;
  let at = start;
  const pieces = changes.map(({ value, added, removed }) => {
    if (added) return value;
    at += value.length;
    return removed ? "" : text.slice(at - value.length, at);
  });
  return { old: text.slice(start, at), replacement: pieces.join("") };
}

/** A sentence on the characters of `shown` that a model would copy wrongly, and that `old` lacks. */
export function lookalikeRemark(shown: string, old: string): string {
  const missed = [...new Set(shown.match(EASILY_MISSED))].filter((char) => !old.includes(char)).slice(0, MAX_NAMED);
  const names = missed.map((char) => `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
  return names.length > 0 ? `The file has characters that are easy to miss: ${names.join(", ")}. ` : "";
}

function withLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

function plain(text: string): string {
  return PLAIN_FORMS.reduce((folded, [special, form]) => folded.replace(special, form), text);
}
