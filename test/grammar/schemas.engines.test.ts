import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { parseAction } from "../../src/profiles/parse-action.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { stepGrammar } from "../../src/profiles/step-grammar.js";
import { generateAll, openTestEngine, TEST_SAMPLING } from "../support/engines.js";
import { judge } from "../support/judge.js";
import { callText } from "../support/scripted.js";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const grammarFor = (profile, tools) => stepGrammar(profile, { variant: "disabled" }, { tools, prose: false });
const toolWith = (schema) => [{ name: "t", description: "", schema }];

const { objectSchema } = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 2, depthSize: "small" },
    fc.constantFrom(
      { type: "string" },
      { type: "integer" },
      { type: "number", minimum: 0 },
      { type: "boolean" },
      { type: ["integer", "null"] },
      { enum: ["a b", 'q"\\', "7", 3, null] },
      { const: { a: [1, "x"] } },
    ),
    tie("objectSchema"),
    tie("schema").map((items) => ({ type: "array", items, minItems: 1, maxItems: 3 })),
    tie("schema").map((first) => ({ type: "array", prefixItems: [first, { type: "boolean" }], items: false })),
    tie("schema").map((option) => ({ anyOf: [option, { type: "null" }] })),
  ),
  objectSchema: fc
    .uniqueArray(fc.tuple(fc.constantFrom("a", "type", "my key", "x_y", "é"), tie("schema"), fc.boolean()), {
      selector: ([key]) => key,
      maxLength: 4,
    })
    .map((members) => ({
      ...object(
        Object.fromEntries(members),
        members.filter((member) => member[2]).map(([key]) => key),
      ),
      additionalProperties: false,
    })),
}));

describe.each([
  ["JSON", QWEN_JSON, "qwen3"],
  ["XML", QWEN_XML, "qwen35"],
  ["Gemma", GEMMA_CHANNEL, "gemma4"],
])("%s calls", (_, profile, family) => {
  const opening = openTestEngine("local", family);
  afterAll(async () => (await opening).dispose());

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

  test("what the engine generates under a schema's grammar validates", async () => {
    const engine = await opening;
    let finished = 0;
    const property = fc.asyncProperty(objectSchema, fc.nat(1000), async (schema, seed) => {
      const tools = toolWith(schema);
      const sampling = { ...TEST_SAMPLING, temperature: 1.2 };
      const generated = await generateAll(engine, {
        grammar: grammarFor(profile, tools),
        maxTokens: 1500,
        sampling,
        seed,
      });
      if (generated.reason !== "stop") return;
      finished++;
      const validate = new Ajv2020({ strict: false }).compile(schema);
      for (const { args } of parseAction(generated.text, profile.calls, tools).calls) {
        expect(validate(args), `${generated.text}\n${JSON.stringify(validate.errors)}`).toBe(true);
      }
    });
    await fc.assert(property, { seed: 4, numRuns: 25 });
    expect(finished).toBeGreaterThanOrEqual(15);
  });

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
    ["no arguments", { type: "object", properties: {} }, {}],
    [
      "40 required arguments",
      object(Object.fromEntries(Object.keys(wide).map((key) => [key, { type: "integer" }]))),
      wide,
    ],
  ])("a schema with %s is callable", async (_, schema, args) => {
    expect((await acceptor(schema))(args)).toBe(true);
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
