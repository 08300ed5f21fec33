import { describe, expect, test } from "vitest";
import { declareForGemma } from "../../src/profiles/declarations/gemma.js";
import { declareInTypeScript } from "../../src/profiles/declarations/typescript.js";

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const [BY_ID, BY_NAME] = [object({ id: { type: "integer" } }), object({ title: { type: "string" } })];
const tool = (schema) => ({ name: "t", description: "Does it.", schema });
const forGemma = (schema) =>
  declareForGemma(tool(schema))
    .map(({ text }) => text.replace('<|"|>', "'"))
    .join("");
const inTypeScript = (schema) => declareInTypeScript(tool(schema));

test("Gemma declares both of two objects, in its own notation", () => {
  expect(forGemma(object({ of: { description: "Which", anyOf: [BY_ID, BY_NAME, { type: "null" }] } }))).toContain(
    "of:{anyOf:[{properties:{id:{type:'INTEGER'}},required:['id'],type:'OBJECT'},{properties:{title:{type:'STRING'}},required:['title'],type:'OBJECT'}],description:'Which',nullable:true}",
  );
});

test("Gemma declares a union of constants as one enum", () => {
  const mode = { anyOf: ["a", "b"].map((value) => ({ type: "string", const: value })) };
  expect(forGemma(object({ mode }))).toContain("mode:{enum:['a','b'],type:'STRING'}");
});

test("Harmony declares unions, lists and defaults as TypeScript", () => {
  const schema = object({
    ids: { type: "array", items: { type: ["string", "integer"] }, default: [], description: "Two\nlines" },
  });
  expect(inTypeScript(schema)).toBe(
    "// Does it.\ntype t = (_: {\n// Two\n// lines\nids: (string | number)[], // default: [],\n}) => any;",
  );
  expect(inTypeScript({ type: "object", properties: {} })).toBe("// Does it.\ntype t = () => any;");
});

describe.each(Object.entries({ Gemma: forGemma, Harmony: inTypeScript }))("%s", (_, declare) => {
  test.each([
    ["oneOf", object({ of: { oneOf: [BY_ID, BY_NAME] } })],
    ["the root", { anyOf: [BY_ID, BY_NAME] }],
    ["a list's items", object({ of: { type: "array", items: { anyOf: [BY_ID, BY_NAME] } } })],
    [
      "references",
      { ...object({ of: { anyOf: [{ $ref: "#/$defs/a" }, { $ref: "#/$defs/b" }] } }), $defs: { a: BY_ID, b: BY_NAME } },
    ],
  ])("declares every option of a union in %s", (_, schema) => {
    expect(declare(schema)).toMatch(/\bid:.*\btitle:/s);
  });

  test("a schema that refers to itself stays short", () => {
    expect(declare(object({ left: { $ref: "#" }, right: { anyOf: [{ $ref: "#" }, BY_ID] } })).length).toBeLessThan(
      2000,
    );
  });
});
