import { isRecord, parseJson, spacedJson } from "../../core/json.js";
import { untrusted } from "../../core/segments.js";
import { characterClass, choice, type Expression, ref, repeat, sequence } from "../../grammar/expressions.js";
import { unlistedKey } from "../../grammar/keys.js";
import { ValueRules, type ValueSyntax } from "../../grammar/values.js";
import type { CallSyntax } from "../profile.js";
import { MalformedCall, type Scanner } from "./scanner.js";

const NEED_ESCAPES = `"\\${String.fromCharCode(...Array(32).keys())}`;

export const JSON_VALUES: ValueSyntax = {
  name: "json",
  key: (key) => JSON.stringify(key),
  unlistedKey(rules, hint, listed) {
    const character = (excluded: string): Expression =>
      choice([characterClass(NEED_ESCAPES + excluded, true), ref("json-escape")]);
    return sequence('"', unlistedKey(rules, hint, listed, character), '"');
  },
  constant: spacedJson,
  quote: '"',
  spell: (text) => JSON.stringify(text).slice(1, -1),
  countedString: (min, max) => sequence('"', repeat(ref("json-char"), min, max), '"'),
};

/** `<tool_call>{"name": "N", "arguments": {…}}</tool_call>` */
export const JSON_CALLS: CallSyntax = {
  open: "<tool_call>",
  close: "</tool_call>",
  afterProse: "\n",
  separator: "\n",
  rawStrings: false,

  grammar(rules, tools) {
    // One spelling for the frame, the template's, so that an engine need not sample it.
    const named = tools.map(({ name, schema, narrowed }) => {
      const args = new ValueRules(rules, JSON_VALUES, schema).arguments(name, narrowed);
      return rules.add(name, sequence(`${JSON.stringify(name)}, "arguments": `, args));
    });
    return sequence('\n{"name": ', choice(named), "}\n");
  },

  parse(scanner) {
    const call = parseJson(jsonUpTo(scanner, /[^"<]*/y));
    if (!isRecord(call) || typeof call.name !== "string" || !isRecord(call.arguments)) {
      throw new MalformedCall('expected JSON with "name" and "arguments"');
    }
    return { name: call.name, args: call.arguments };
  },

  render: ({ name, args }) => [untrusted(`\n${spacedJson({ name, arguments: args })}\n`)],
};

/** Strings, and between them what the sticky `outside` matches. A string may well spell what ends the call. */
export function jsonUpTo(scanner: Scanner, outside: RegExp): string {
  let json = scanner.match(outside, "JSON");
  while (scanner.take('"')) {
    json += '"';
    // Piece by piece: one pattern for a whole long string would overflow the regex engine's stack.
    while (!scanner.take('"')) json += scanner.match(/[^"\\]+|\\./sy, "the end of a string");
    json += `"${scanner.match(outside, "JSON")}`;
  }
  return json;
}
