import { arrayOf, digitsOf, recordOf, type Written } from "../../core/digits.js";
import { isRecord, parseJson } from "../../core/json.js";
import { control, joinSegments, type Segment, untrusted } from "../../core/segments.js";
import { characterClass, choice, type Expression, ref } from "../../grammar/expressions.js";
import { unlistedKey } from "../../grammar/keys.js";
import { rawUntil } from "../../grammar/narrowed-text.js";
import type { ValueSyntax } from "../../grammar/values.js";
import { MalformedCall, type Scanner } from "./scanner.js";

export const QUOTE = '<|"|>';

const MAX_DEPTH = 256;
const BARE_KEY_CHARACTERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$.-"];

export const GEMMA_VALUES: ValueSyntax = {
  name: "gemma",
  key: (key) => spelling(renderKey(key)),
  unlistedKey(rules, hint, listed) {
    const character = (excluded: string): Expression =>
      characterClass(BARE_KEY_CHARACTERS.filter((each) => !excluded.includes(each)).join(""), false);
    return choice([unlistedKey(rules, hint, ["", ...listed], character), ref("gemma-string")]);
  },
  constant: (value) => spelling(renderValue(value)),
  quote: QUOTE,
  spell: rawUntil(QUOTE),
};

/** Gemma's notation: sorted bare keys, and strings between quote tokens. */
export function renderValue(value: unknown): Segment[] {
  if (typeof value === "string") return [control(QUOTE), untrusted(value), control(QUOTE)];
  const inner = (member: unknown, key: string | number): Segment[] => {
    const digits = digitsOf(value as object, key);
    return digits ? [control(digits)] : renderValue(member);
  };
  if (Array.isArray(value)) return [control("["), ...joinSegments(value.map(inner), ","), control("]")];
  if (!isRecord(value)) return [control(JSON.stringify(value))];
  return renderMembers(sortedEntries(value).map(([key, member]) => [key, inner(member, key)]));
}

export function renderMembers(members: readonly (readonly [string, readonly Segment[]])[]): Segment[] {
  const rendered = members.map(([key, value]) => [...renderKey(key), control(":"), ...value]);
  return [control("{"), ...joinSegments(rendered, ","), control("}")];
}

/** In the order of Jinja's `dictsort`, which ignores case. */
export function sortedEntries(record: Record<string, unknown>): [string, unknown][] {
  return Object.entries(record)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
}

export function parseValue(scanner: Scanner): unknown {
  return parseWritten(scanner, 0).value;
}

function parseWritten(scanner: Scanner, depth: number): Written {
  if (depth > MAX_DEPTH) throw new MalformedCall(`expected at most ${MAX_DEPTH} levels of nesting`);
  if (scanner.take(QUOTE)) return { value: scanner.until(QUOTE) };
  if (scanner.take("[")) return { value: arrayOf(parseList(scanner, "]", () => parseWritten(scanner, depth + 1))) };
  if (scanner.take("{")) return { value: recordOf(parseList(scanner, "}", () => parseMember(scanner, depth + 1))) };
  const text = scanner.match(/[\w.+-]+/y, "a value");
  const value = parseJson(text);
  if (value === undefined) throw new MalformedCall("expected a value");
  return { value, text };
}

function parseMember(scanner: Scanner, depth: number): [string, Written] {
  const key = scanner.take(QUOTE) ? scanner.until(QUOTE) : scanner.match(/[\w$.-]+/y, "a key");
  scanner.expect(":");
  scanner.skipSpace();
  return [key, parseWritten(scanner, depth)];
}

function parseList<Item>(scanner: Scanner, close: string, parseItem: () => Item): Item[] {
  const items: Item[] = [];
  scanner.skipSpace();
  while (!scanner.take(close)) {
    if (items.length > 0) scanner.expect(",");
    scanner.skipSpace();
    items.push(parseItem());
    scanner.skipSpace();
  }
  return items;
}

function renderKey(key: string): Segment[] {
  return /^[\w$.-]+$/.test(key) ? [untrusted(key)] : renderValue(key);
}

function spelling(segments: readonly Segment[]): string {
  return segments.map((segment) => segment.text).join("");
}
