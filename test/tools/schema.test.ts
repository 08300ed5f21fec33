import { expect, test } from "vitest";
import { jsonText, parseJson } from "../../src/core/json.js";
import { SchemaCompiler } from "../../src/tools/schema/schema-compiler.js";
import { withoutNoise } from "../../src/tools/schema/without-noise.js";

const compiler = new SchemaCompiler();
const range = (length) => [...Array(length).keys()];
const SENTENCE = "The quick brown fox jumps over the lazy dog and runs off to the hill!";

// biome-ignore format: one case a line
test.each([
  ["boolean required", { properties: { a: { type: "integer", required: true } }, required: false }, {}, { a: "x" }],
  ["boolean exclusiveMinimum", { minimum: 1, exclusiveMinimum: true }, 1, 0],
  ["properties as a list", { type: "object", properties: [] }, { a: 1 }, 1],
  ["a pattern of another language", { pattern: "(?i)^abc$", maxLength: 3 }, "xyz", "abcd"],
  ["a key pattern of another language", { patternProperties: { "(?i)a": {} }, additionalProperties: false, maxProperties: 1 }, { A: 1 }, { a: 1, b: 1 }],
  ["an unknown type", { type: "int", maximum: 5 }, 5, 6],
  ["a name in place of a schema", { properties: { a: "string", b: { const: 1 } } }, { a: 1 }, { b: 2 }],
  ["a reference to nothing", { items: { $ref: "#/nowhere" }, maxItems: 1 }, [1], [1, 2]],
  ["a union that holds itself", { anyOf: [{ $ref: "#" }, { type: "integer" }] }, 1, "x"],
  ["a cycle of references", { $ref: "#/$defs/a", $defs: { a: { $ref: "#/$defs/b", minimum: 1 }, b: { allOf: [{ $ref: "#/$defs/a" }] } } }, 1, 0],
  ["a reference at the root", { $ref: "#/definitions/a", definitions: { a: { type: "string" } } }, "x", 1],
  ["sloppy options of oneOf", { oneOf: [{ type: "string", pattern: "(?i)a" }, { type: "string", pattern: "(?i)b" }] }, "a", 1],
  ["a sloppy part under not", { type: "string", not: { $ref: "#/$defs/a" }, $defs: { a: { pattern: "(?i)a" } } }, "b", 1],
  ["$async and nullable", { $async: true, type: "string", nullable: true }, null, 1],
  ["draft 7's dependencies", { dependencies: { a: ["b"], c: { required: ["a"] } } }, { a: 1, b: 1 }, { c: 1 }],
  ["a pattern that backtracks", { pattern: "^(\\w+\\s?)*$" }, SENTENCE.slice(0, -1), SENTENCE],
  ["a lookahead", { pattern: "^(?!\\.)" }, "a.b", ".b"],
  ["Unicode spaces", { pattern: "^a\\s[\\s]\\S$" }, "a\u00a0\u3000b", "a  \u00a0"],
  ["a decimal multiple", { multipleOf: 0.1 }, 0.3, 0.35],
  ["long ids that must differ", { uniqueItems: true }, parseJson("[7312045598120034817,7312045598120034818]"), parseJson('[{"a":1,"b":1.0},{"b":1,"a":1}]')],
  ["a number past a double", { type: "number" }, 1e308, parseJson("1e999")],
])("a schema with %s works, and its other constraints hold", (_, schema, good, bad) => {
  const accepts = compiler.compile(schema);
  expect([accepts(good), accepts(bad)]).toEqual([true, false]);
  expect(accepts.errors[0].keyword).not.toBe("");
});

test("a deep value of a recursive union is checked", () => {
  const option = (op) => ({ properties: { op: { const: op }, of: { $ref: "#" } } });
  const value = range(40).reduce((of) => ({ op: 2, of }), { op: 0 });
  expect(compiler.compile({ oneOf: range(4).map(option) })(value)).toBe(true);
});

test("a check that would never end is stopped, and refuses the value", () => {
  const accepts = compiler.compile({ pattern: "^(?=\\w)(\\w+\\s?)*$" });
  expect(accepts(SENTENCE)).toBe(false);
  expect(accepts.errors[0].message).toContain("in time");
  expect(accepts("A word")).toBe(true);
});

test("a schema keeps its digits for the prompt", () => {
  const schema = parseJson('{"$schema":"x","enum":[7312045598120034817],"maximum":9007199254740991}');
  expect(jsonText(withoutNoise(schema))).toBe('{"enum":[7312045598120034817]}');
});
