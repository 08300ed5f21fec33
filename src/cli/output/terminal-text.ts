import { stripVTControlCharacters } from "node:util";

const CONTROLS = /[^\P{Cc}\n\t]/gu;
const CONTROLS_AND_BIDI = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

/** Text from a model or a tool, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROLS, "");
}

export function oneLine(text: string, maxLength: number = Infinity): string {
  const line = printable(text).replace(/\s+/g, " ").trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).toWellFormed()}…` : line;
}

/** For approvals, where stripping would hide a part of what is about to run. */
export function revealControls(text: string): string {
  return text.replace(CONTROLS_AND_BIDI, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function warn(message: string): void {
  process.stderr.write(`warning: ${oneLine(message)}\n`);
}

/** A line of JSON. `JSON.stringify` leaves the C1 controls as they are, and a terminal may obey them. */
export function jsonLine(value: unknown, indent?: number): string {
  return `${revealControls(JSON.stringify(value, null, indent))}\n`;
}
