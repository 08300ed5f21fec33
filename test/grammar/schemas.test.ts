import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonText, parseJson } from "../../src/core/json.js";
import { parseAction } from "../../src/profiles/parse-action.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { stepGrammar } from "../../src/profiles/step-grammar.js";
import { SchemaCompiler } from "../../src/tools/schema/schema-compiler.js";
import { callText } from "../support/call-text.js";
import { judge } from "../support/judge.js";
import { anyInstance, anySchema } from "../support/random-schemas.js";
import { argumentJudge, asArgument, DIALECTS, opened } from "../support/schema-judge.js";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const grammarFor = (profile, tools) => stepGrammar(profile, { variant: "disabled" }, { tools, prose: false });
const toolWith = (schema) => [{ name: "t", description: "", schema }];

const range = (length) => [...Array(length).keys()];
const nested = (depth, wrap, innermost) => range(depth).reduce(wrap, innermost);

test("what Ajv accepts, the grammar admits", async () => {
  const compiler = new SchemaCompiler();
  let valid = 0;
  const instances = fc.array(anyInstance, { minLength: 25, maxLength: 25 });
  const property = fc.asyncProperty(
    anySchema,
    instances,
    fc.constantFrom(...DIALECTS),
    async (inner, values, [, profile]) => {
      const schema = asArgument(opened(inner));
      const [accepts, admits] = [compiler.compile(schema), await argumentJudge(profile, schema)];
      for (const v of values.filter((each) => accepts({ v: each }))) {
        valid++;
        expect(admits({ v }), JSON.stringify({ schema, v })).toBe(true);
      }
    },
  );
  const numRuns = Number(process.env.SCHEMA_RUNS ?? 120);
  await fc.assert(property, { seed: 13, numRuns });
  expect(valid).toBeGreaterThan(5 * numRuns);
});

describe.each(DIALECTS)("%s calls", (_, profile) => {
  async function acceptor(schema) {
    const tools = toolWith(schema);
    const accepts = await judge(grammarFor(profile, tools));
    return (args) => {
      const text = callText("t", args, profile);
      if (!accepts(text)) return false;
      expect(parseAction(text, profile.calls, tools).calls).toEqual([{ name: "t", args }]);
      return true;
    };
  }

  test("any string that does not spell the delimiter arrives unchanged", async () => {
    const accepts = await acceptor(object({ s: { type: "string" }, n: { type: "integer" } }));
    const pieces = [
      "\n",
      " ",
      '"',
      "\\",
      "{",
      "}",
      "<",
      "</param",
      "eter>",
      '<|"',
      "|>",
      "</tool_call>",
      "😀",
      "1",
      "\r",
    ];
    const strings = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((each) => each.join(""));
    const delimiter = { xml: "\n</parameter>", gemma: '<|"|>' }[profile.dialect];
    const arrives = (s) => {
      fc.pre(!delimiter || !`\n${s}`.includes(delimiter));
      return accepts({ s, n: 1 });
    };
    fc.assert(fc.property(strings, arrives), { seed: 5, numRuns: 600, examples: [[""], ["true"], ["\n"]] });
  });

  test("required arguments are required, and types and enums hold", async () => {
    const accepts = await acceptor(
      object({ n: { type: "integer" }, m: { enum: ["x"] }, o: { type: "boolean" } }, ["n"]),
    );
    const attempts = [
      { n: 1 },
      { o: true, m: "x", n: -2 },
      {},
      { m: "x" },
      { n: 1.5 },
      { n: 1, m: "y" },
      { n: 1, z: 1 },
    ];
    expect(attempts.map(accepts)).toEqual([true, true, false, false, false, false, false]);
  });

  const tree = object({ value: { type: "integer" }, children: { type: "array", items: { $ref: "#" } } }, ["value"]);
  const wide = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`p${index}`, index]));
  test.each([
    ["maxLength 2000", object({ s: { type: "string", maxLength: 2000 } }), { s: "x".repeat(2000) }],
    ["minItems 5000", object({ l: { type: "array", minItems: 5000 } }), { l: Array(5000).fill(0) }],
    ["an unanchored pattern", object({ s: { type: "string", pattern: "\\d+" } }), { s: "v12 final" }],
    ["a cyclic $ref", tree, { value: 1, children: [{ value: 2, children: [{ value: 3 }] }] }],
    [
      "a union that holds itself",
      {
        ...object({ u: { $ref: "#/$defs/u" } }),
        $defs: { u: { anyOf: [{ $ref: "#/$defs/u" }, { type: "integer" }] } },
      },
      { u: 4 },
    ],
    ["allOf", { allOf: [object({ a: { type: "integer" } }), object({ b: { type: "boolean" } })] }, { a: 1, b: false }],
    [
      "oneOf at the top",
      { type: "object", oneOf: [object({ a: { type: "integer" } }), object({ b: {} })] },
      { b: [1] },
    ],
    ["a key under else", { ...object({ a: { type: "integer" } }), if: false, else: object({ b: {} }) }, { a: 1, b: 2 }],
    ["a map", { type: "object", additionalProperties: { type: "number" } }, { a: 1, b: 2.5 }],
    ["an empty list of nested properties", object({ o: object({}) }), { o: { any: 1, "other key": [] } }],
    ["no type", object({ o: { properties: { a: {} } }, l: { items: {} } }), { o: 5, l: { a: null } }],
    ["a constant object", object({ c: { const: { a: 1, b: [2] } } }), { c: { b: [2], a: 1 } }],
    ["keys of two options", { anyOf: [object({ a: {} }), object({ b: {} })] }, { a: 1, b: 2 }],
    [
      "allOf on one key",
      { allOf: [object({ o: object({ a: {} }) }), object({ o: object({ b: {} }) })] },
      { o: { a: 1, b: 2 } },
    ],
    ["an anchor", { ...object({ a: { $ref: "#x" } }), $defs: { d: { $anchor: "x", type: "integer" } } }, { a: 1 }],
    ["a key with a bracket", object({ "a>b": { type: "integer" } }), { "a>b": 1 }],
    [
      "sloppy keywords",
      { properties: { a: { type: "int", required: true }, b: { maxLength: "2", type: "string" } } },
      { a: 1, b: "abc" },
    ],
    ["no arguments", { type: "object", properties: {} }, {}],
    [
      "40 required arguments",
      object(Object.fromEntries(Object.keys(wide).map((key) => [key, { type: "integer" }]))),
      wide,
    ],
  ])("a schema with %s is callable", async (_, schema, args) => {
    expect((await acceptor(schema))(args)).toBe(true);
  });

  test("long numbers keep every digit", async () => {
    const schema = object({ id: { type: "integer" }, n: { type: "number" }, e: { enum: [2 ** 63] } });
    const written = '{"e":9223372036854775807,"id":731204559812003481712345,"n":0.1234567890123456789010}';
    const text = callText("t", parseJson(written), profile);
    expect((await judge(grammarFor(profile, toolWith(schema))))(text)).toBe(true);
    expect(jsonText(parseAction(text, profile.calls, toolWith(schema)).calls[0].args)).toBe(written);
  });

  test("a listed key of an open object has only its own parse", async () => {
    const open = { ...object({ ab: { type: "integer" } }, []), additionalProperties: true };
    const admits = await argumentJudge(profile, { ...open, properties: { ...open.properties, o: open } });
    const attempts = [{ ab: 1, a: "x", abc: "x" }, { ab: "x" }, { o: { ab: 1, a: "x", abc: "x" } }, { o: { ab: "x" } }];
    expect(attempts.map(admits)).toEqual([true, false, true, false]);
  });

  test("the objects of a tagged union stay apart, and a tool with no arguments takes none", async () => {
    const union = {
      anyOf: [object({ k: { const: "a" }, v: { type: "integer" } }), object({ k: { const: "b" }, w: {} })],
    };
    const admits = await argumentJudge(profile, asArgument(union));
    expect(
      [
        { k: "a", v: 1 },
        { k: "a", v: 1, w: 1 },
        { k: "b", v: 1 },
      ].map((v) => admits({ v })),
    ).toEqual([true, false, false]);
    expect((await argumentJudge(profile, object({})))({ a: 1 })).toBe(false);
  });

  test("a long enum is held", async () => {
    const admits = await argumentJudge(profile, object({ p: { enum: range(5000).map((at) => `src/😀${at}.ts`) } }));
    expect(["src/😀4999.ts", "src/😀1.ts", "src/😀5000.ts"].map((p) => admits({ p }))).toEqual([true, true, false]);
  });

  // Each would take hours, or gigabytes, if parses or rules multiplied with its depth or width.
  const self = { $ref: "#" };
  const twice = (at) => [`d${at}`, { allOf: range(2).map(() => ({ $ref: `#/$defs/d${at + 1}` })) }];
  test.each([
    ["open objects", { properties: { a: self }, additionalProperties: true }, nested(40, (a) => ({ a }), {})],
    [
      "open objects with an odd key",
      { properties: { "a b": self }, additionalProperties: true },
      nested(40, (a) => ({ "a b": a }), {}),
    ],
    [
      "a recursive union of objects",
      { anyOf: range(4).map((op) => object({ a: self, op: { const: op } }, ["op"])) },
      nested(40, (a) => ({ a, op: 3 }), { op: 1 }),
    ],
    [
      "a recursive union of arrays",
      { anyOf: range(3).map((minItems) => ({ type: "array", items: self, minItems })) },
      nested(40, (inner) => [inner], []),
    ],
    [
      "an allOf of unions",
      { allOf: range(20).map((at) => ({ anyOf: [object({ [`a${at}`]: {} }), object({ [`b${at}`]: {} })] })) },
      Object.fromEntries(range(20).map((at) => [`b${at}`, at])),
    ],
    ["definitions that double", { $ref: "#/$defs/d0", $defs: Object.fromEntries(range(50).map(twice)) }, 1],
    ["500 levels", nested(500, (items) => ({ type: "array", items }), {}), nested(100, (inner) => [inner], [])],
    ["3,000 properties", object(Object.fromEntries(range(3000).map((at) => [`p${at}`, {}])), []), { p2999: 1, p5: 1 }],
  ])("%s stay small and match", async (_, inner, v) => {
    const schema = asArgument(inner);
    expect(grammarFor(profile, toolWith(schema)).length).toBeLessThan(100_000);
    expect((await argumentJudge(profile, schema))({ v })).toBe(true);
  });

  test("250 tools are all callable", async () => {
    const schema = object({ a: { type: "string" }, b: { type: "integer" } }, ["a"]);
    const tools = Array.from({ length: 250 }, (_, index) => ({ name: `tool_${index}`, description: "", schema }));
    const accepts = await judge(grammarFor(profile, tools));
    const calls = tools.map(({ name }) => callText(name, { a: "x" }, profile));
    for (let first = 0; first < calls.length; first += 8)
      expect(accepts(calls.slice(first, first + 8).join(""))).toBe(true);
    expect(accepts(callText("tool_250", { a: "x" }, profile))).toBe(false);
  });
});

test("arguments come in any order, each once", async () => {
  const accepts = await judge(grammarFor(QWEN_JSON, toolWith(object({ a: { const: 1 }, b: { const: 1 } }))));
  const call = (members) => accepts(`<tool_call>\n{"name": "t", "arguments": {${members}}}\n</tool_call>`);
  expect(['"a":1,"b":1', '"b": 1,\n  "a": 1', '"a":1,"a":1,"b":1', `"a":1,${" ".repeat(40)}"b":1`].map(call)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test.each([
  [{ type: ["string", "integer"] }, "7312045598120034817", "7312045598120034817"],
  [{ type: ["string", "number"] }, "3.10", "3.10"],
  [{ type: ["string", "number"] }, "3.1", 3.1],
  [{ anyOf: [{ type: "string", pattern: "^auto$" }, { type: "number" }] }, "3.10", 3.1],
])("XML reads %j written as %s", (v, text, expected) => {
  const { calls } = parseAction(callText("t", { v: text }, QWEN_XML), QWEN_XML.calls, toolWith(object({ v })));
  expect(calls[0].args.v).toBe(expected);
});

test("XML takes a value's type from the object of a union that the call fits", () => {
  const tools = toolWith({ anyOf: ["string", "integer"].map((type) => object({ k: { const: type }, v: { type } })) });
  const read = (k) => parseAction(callText("t", { k, v: 7 }, QWEN_XML), QWEN_XML.calls, tools).calls[0].args.v;
  expect(["string", "integer"].map(read)).toEqual(["7", 7]);
});
