import { isCredentialName, isOrdinary, looksChosen, looksRandom } from "./credentials.js";
import type { SecretSpan } from "./known-values.js";
import { tokensIn } from "./tokens.js";

const ASSIGNMENT =
  /(?:KEY|TOKEN|SECRET|PASS|PWD|AUTH|CREDENTIAL)[A-Z\d_]{0,40}=(?:"([^"\n]{8,4000})"|'([^'\n]{8,4000})'|([!#-&(-[\]-~]{8,4000}))/g;
const NAME_BEFORE = /\w*$/;
const MAX_NAME_CHARS = 60;
const CODE = /^[A-Za-z_][\w.]*[([]|^[a-z_]+(?:\.[A-Za-z_]\w*)+[,;)]*$|^[$[{(]|[,)]$/;
const URL_PASSWORD = /:\/\/[^\s/:@"']{0,200}:([^\s/"']{8,400})@/g;
const AUTHORIZATION = /uthorization["']?: ["']?(?:[Bb]earer|[Bb]asic|[Tt]oken) ([\w+/=.~-]{16,4000})/g;
const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
/** A line of a key, behind whatever a diff, a search or a string literal puts before it, or the key's end. */
const KEY_PART = /(?<=\\[rn]|[^A-Za-z\d/\\])(?!\+(?<=\n\+))[A-Za-z\d+/]{40,}={0,2}|-----/g;
/** The short line that ends a key. It is a whole number of base64's groups. */
const LAST_KEY_LINE = /^(?:(?:\\r)?\\n|\r?\n(?:[^\n]*?[-+: \t])??)((?:[A-Za-z\d+/=]{4}){1,9})(?=\\[rn]|\r?\n)/;
/** Between two lines of a key: a line's end and the next one's prefix, or the headers of an encrypted key. */
const MAX_KEY_GAP_CHARS = 160;
const MAX_KEY_CHARS = 16_000;

/** Secrets that are known by their look alone, though no file or variable holds them any more. */
export function shapesIn(text: string): SecretSpan[] {
  return [
    ...tokensIn(text),
    ...assignments(text),
    ...captured(text, URL_PASSWORD, looksChosen),
    ...captured(text, AUTHORIZATION, looksRandom),
    ...[...text.matchAll(KEY_HEADER)].flatMap(({ 0: header, index }) => keyLines(text, index + header.length)),
  ];
}

/** `NAME=value`, as `env` or an old `.env` shows it. Source code puts spaces around its `=`, and is left alone. */
function assignments(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const { 0: whole, 1: double, 2: single, 3: bare, index } of text.matchAll(ASSIGNMENT)) {
    const value = (double ?? single ?? bare) as string;
    if (isOrdinary(value) || !looksChosen(value) || value.includes("://") || (bare && CODE.test(bare))) continue;
    const before = NAME_BEFORE.exec(text.slice(Math.max(index - MAX_NAME_CHARS, 0), index))?.[0];
    const end = index + whole.length - (bare ? 0 : 1);
    if (isCredentialName(before + whole.slice(0, whole.indexOf("=")))) spans.push({ start: end - value.length, end });
  }
  return spans;
}

function captured(text: string, pattern: RegExp, isReal: (value: string) => boolean): SecretSpan[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: whole, 1: value = "", index }) => {
    const start = index + whole.lastIndexOf(value);
    return isReal(value) && !isOrdinary(value) ? { start, end: start + value.length } : [];
  });
}

/** Each line gets a mask of its own, so that the file's lines keep their numbers. */
function keyLines(text: string, from: number): SecretSpan[] {
  const body = text.slice(from, from + MAX_KEY_CHARS);
  const spans: SecretSpan[] = [];
  let previous = 0;
  for (const { 0: part, index } of body.matchAll(KEY_PART)) {
    if (part === "-----" || index - previous > MAX_KEY_GAP_CHARS) break;
    previous = index + part.length;
    spans.push({ start: from + index, end: from + previous });
  }
  const last = spans.length > 0 && LAST_KEY_LINE.exec(body.slice(previous, previous + MAX_KEY_GAP_CHARS));
  if (!last) return spans;
  const end = from + previous + last[0].length;
  return [...spans, { start: end - (last[1] as string).length, end }];
}
