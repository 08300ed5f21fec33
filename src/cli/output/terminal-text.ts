import { stripVTControlCharacters } from "node:util";
import { jsonText } from "../../core/json.js";
import { revealControls } from "../../core/text.js";

export { revealControls };

const CONTROLS = /[^\P{Cc}\n\t]/gu;

/** Text from a model or a tool, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, "");
}

export function oneLine(text: string, maxLength: number = Infinity): string {
  const line = printable(text).replace(/\s+/g, " ").trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).toWellFormed()}…` : line;
}

export function warn(message: string): void {
  process.stderr.write(`warning: ${oneLine(message)}\n`);
}

/** A line of JSON. `JSON.stringify` leaves the C1 controls as they are, and a terminal may obey them. */
export function jsonLine(value: unknown, indent?: number): string {
  return `${revealControls(jsonText(value, indent))}\n`;
}
