import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonText, parseJson } from "../../src/core/json.js";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { parseAction } from "../../src/profiles/parse-action.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { decodeRecord, encodeRecord } from "../../src/sessions/codec.js";
import { callText } from "../support/call-text.js";

const WRITTEN = '{"id":7312045598120034817,"list":[3.10,{"a":-0,"b":1E5}],"text":"1.0 \\"2.0\\\\","v":2.50}';
const properties = {
  id: { type: "integer" },
  list: { type: "array" },
  text: { type: "string" },
  v: { type: "number" },
};
const tools = [{ name: "t", description: "", schema: { type: "object", properties } }];

test("any JSON parses to ordinary values, and is written back digit for digit", () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.\d{1,20})?([eE][-+]?\d{1,3})?$/);
  const property = fc.property(fc.jsonValue({ maxDepth: 2 }), number, (other, digits) => {
    const text = `[${JSON.stringify(other)},${digits},{"__proto__":${digits}}]`;
    expect(parseJson(text)).toEqual(JSON.parse(text));
    expect(jsonText(parseJson(text))).toBe(text);
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});

test("a number that was changed after parsing is written as it now is", () => {
  expect(jsonText(Object.assign(parseJson('{"a":1.0,"b":1.0}'), { a: 2 }))).toBe('{"a":2,"b":1.0}');
});

describe.each([
  ["JSON", QWEN_JSON],
  ["XML", QWEN_XML],
  ["Gemma", GEMMA_CHANNEL],
])("%s", (_, profile) => {
  test("a call keeps its digits through the parser and the session log", () => {
    const text = callText("t", parseJson(WRITTEN), profile);
    expect(text).toContain("7312045598120034817");
    const { calls } = parseAction(text, profile.calls, tools);
    expect(calls[0].args).toEqual(JSON.parse(WRITTEN));
    const entry = { role: "assistant", prelude: "disabled", reasoning: "", prose: "", calls };
    expect(jsonText(decodeRecord(encodeRecord({ type: "entry", entry })).entry.calls[0].args)).toBe(WRITTEN);
  });
});
