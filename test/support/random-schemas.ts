import fc from "fast-check";

// Schemas and values share a small vocabulary, so that a random value often fits a random schema.
const key = fc.constantFrom("a", "ab", "b", "my key");
const scalar = fc.constantFrom(null, true, 0, 7, -3, 2.5, 1234567890123456, "", "a", "7", 'q"\\\n😀');
const few = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
const count = fc.nat(3);
const type = fc.constantFrom("null", "boolean", "string", "integer", "number", "array", "object");

export const { anyInstance } = fc.letrec((tie) => ({
  anyInstance: fc.oneof(
    { maxDepth: 3, depthSize: "medium" },
    scalar,
    fc.array(tie("anyInstance"), { maxLength: 3 }),
    fc.dictionary(key, tie("anyInstance"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

export const { anySchema } = fc.letrec((tie) => {
  const inner = tie("subschema");
  const byKey = fc.dictionary(key, inner, { maxKeys: 3, noNullPrototype: true });
  const keywords = (model) => Object.entries(model).map(([keyword, value]) => value.map((each) => [keyword, each]));
  const flat = keywords({
    type: fc.oneof(type, few(type)),
    const: anyInstance,
    enum: few(anyInstance),
    nullable: fc.boolean(),
    minimum: fc.integer({ min: -3, max: 3 }),
    exclusiveMinimum: fc.oneof(count, fc.boolean()),
    minLength: count,
    maxLength: count,
    minItems: count,
    maxItems: count,
    required: fc.oneof(few(key), fc.boolean()),
    dependentRequired: fc.constant({ a: ["b"] }),
    $ref: fc.constantFrom("#", "#/properties/a", "#/anyOf/0"),
  });
  const nesting = keywords({
    properties: byKey,
    additionalProperties: inner,
    patternProperties: inner.map((schema) => ({ "^a": schema })),
    items: fc.oneof(inner, few(inner)),
    prefixItems: few(inner),
    additionalItems: inner,
    allOf: few(inner),
    anyOf: few(inner),
    oneOf: few(inner),
    not: inner,
    if: inner,
    else: inner,
  });
  const of = (some) => few(fc.oneof(...some)).map((entries) => Object.fromEntries(entries));
  return {
    anySchema: of([...flat, ...nesting, ...nesting]),
    subschema: fc.oneof({ maxDepth: 2 }, fc.oneof(of(flat), of(flat), fc.boolean()), tie("anySchema")),
  };
});
