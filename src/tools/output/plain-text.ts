// Node's stripVTControlCharacters leaves most of a window title behind, so the sequences are spelled out.
const ESC = "\\x1b";
const TERMINAL_CODES = new RegExp(
  [
    `(?:${ESC}\\[|\\x9b)[0-?]*[ -/]*[@-~]`,
    `${ESC}[\\]PX^_][^\\x07${ESC}\\n]*`,
    `${ESC}[ -/]*[0-~]`,
    "[^\\P{Cc}\\t\\n\\r]",
  ].join("|"),
  "gu",
);
const TO_LINE_START = new RegExp(`${ESC}\\[[01]?G`, "g");

export function withoutEscapes(raw: string): string {
  return raw.replace(TO_LINE_START, "\r").replace(TERMINAL_CODES, "");
}

/** Without terminal escapes. A carriage return is left only where it redraws a line. */
export function plainText(raw: string): string {
  return withoutEscapes(raw)
    .replace(/\r{2,}/g, "\r")
    .replace(/\r\n|\n\r/g, "\n")
    .replace(/^\r/, "")
    .trimEnd()
    .toWellFormed();
}
