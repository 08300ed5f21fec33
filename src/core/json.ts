import { randomUUID } from "node:crypto";
import { digitsOf, keepDigits } from "./digits.js";

/** Finds every nested number that JavaScript would print otherwise, and some that it wouldn't. */
const MAY_LOSE_DIGITS = /[:,[]\s*(?:-0|-?\d+[.eE]|-?\d{16})/;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `JSON.stringify`, with each parsed number in the digits that it was written in. Use it for a call's arguments. */
export function jsonText(value: unknown, indent?: number): string {
  const mark = randomUUID();
  function marked(this: object, key: string, member: unknown): unknown {
    const digits = typeof member === "number" && digitsOf(this, key);
    return digits ? mark + digits : member;
  }
  const [first, ...rest] = (JSON.stringify(value, marked, indent) ?? "null").split(`"${mark}`);
  return first + rest.map((part) => part.replace('"', "")).join("");
}

/** JSON with a space after each comma and colon, as chat templates write it. */
export function spacedJson(value: unknown): string {
  const inner = (key: string | number, member: unknown): string => digitsOf(value as object, key) ?? spacedJson(member);
  if (Array.isArray(value)) return `[${value.map((item, index) => inner(index, item)).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(key)}: ${inner(key, member)}`);
  return `{${members.join(", ")}}`;
}

/** Undefined for text that is not JSON. The digits of its numbers are kept for `jsonText`. */
export function parseJson(text: string): unknown {
  try {
    const data: unknown = JSON.parse(text);
    if (MAY_LOSE_DIGITS.test(text)) keepAllDigits(data, JSON.parse(quoteNumbers(text)));
    return data;
  } catch {
    return undefined;
  }
}

/** A copy of JSON data with each string in it changed. */
export function mapStrings<Data>(data: Data, change: (text: string) => string): Data {
  return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === "string" ? change(value) : value)));
}

/** Node 20 shows a reviver no source text, so the digits come from a second parse in which numbers are strings. */
function quoteNumbers(json: string): string {
  let inString = false;
  return json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
}

function keepAllDigits(data: unknown, quoted: unknown): void {
  const pairs = [[data, quoted]];
  for (const [holder, texts] of pairs) {
    if (typeof holder !== "object" || holder === null) continue;
    for (const [key, member] of Object.entries(holder)) {
      const text = Reflect.get(texts as object, key);
      if (typeof member === "number") keepDigits(holder, key, text);
      else pairs.push([member, text]);
    }
  }
}
