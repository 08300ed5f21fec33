import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { parseAction } from "../../src/profiles/parse-action.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { stepGrammar } from "../../src/profiles/step-grammar.js";
import { generateAll, openTestEngine, TEST_SAMPLING } from "../support/engines.js";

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
});
