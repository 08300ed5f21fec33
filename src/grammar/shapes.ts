import type { JsonSchema } from "../core/calls.js";
import { isRecord } from "../core/json.js";
import { constantsOf, sharedBranchesOf, TYPES } from "./schema-branches.js";
import type { ArrayShape, ObjectShape, Shape } from "./shape.js";
import { withFewParses } from "./unions.js";

export type { ArrayShape, ObjectShape, Shape };

/** Each counted repetition costs llama.cpp a rule, so longer counts are left to the validator. */
const MAX_COUNTED = 256;

/** These can admit or demand keys that `properties` does not list. */
const OPENING_KEYWORDS = [
  "if",
  "dependencies",
  "dependentRequired",
  "dependentSchemas",
  "propertyNames",
  "minProperties",
];
const STRUCTURE_KEYWORDS = ["properties", "required", "additionalProperties", "items", "prefixItems"];

const knownShapes = new WeakMap<readonly JsonSchema[], readonly Shape[]>();
const knownArguments = new WeakMap<JsonSchema, readonly ObjectShape[]>();

/** The shapes that a value of `schema` may take. `root` is the document that its references point into. */
export function shapesOf(schema: unknown, root: JsonSchema): readonly Shape[] {
  const branches = sharedBranchesOf(schema, root);
  const shapes = knownShapes.get(branches) ?? withFewParses(branches.flatMap(shapesOfBranch), root);
  knownShapes.set(branches, shapes);
  return shapes;
}

/** The objects of arguments that a tool takes. */
export function argumentShapes(schema: JsonSchema): readonly ObjectShape[] {
  const known = knownArguments.get(schema);
  if (known) return known;
  // Here alone, an empty list of properties means what it says: this is how a tool with no arguments is written.
  const shapes = sharedBranchesOf(schema, schema).flatMap((branch) =>
    isRecord(branch.properties) && (branch.type ?? "object") === "object"
      ? [objectShape(branch, true)]
      : shapesOfBranch(branch),
  );
  const anyObject = objectShape({}, false);
  const objects = shapes.flatMap((shape) => (shape.kind === "object" ? shape : shape.kind === "any" ? anyObject : []));
  const few = withFewParses(objects.length > 0 ? objects : [anyObject], schema) as ObjectShape[];
  knownArguments.set(schema, few);
  return few;
}

function shapesOfBranch(schema: JsonSchema): Shape[] {
  const constants = constantsOf(schema);
  if (constants) return constants.map(constantShape);
  if (schema.type !== undefined) return [typedShape(schema, schema.type)];
  // A keyword constrains only values of its own type, and leaves all others valid.
  const structured = STRUCTURE_KEYWORDS.some((keyword) => (schema[keyword] ?? true) !== true);
  return structured ? TYPES.map((type) => typedShape(schema, type)) : [{ kind: "any" }];
}

function typedShape(schema: JsonSchema, type: unknown): Shape {
  switch (type) {
    case "null":
      return { kind: "constant", value: null };
    case "boolean":
      return { kind: "boolean" };
    case "string": {
      const free = ["minLength", "maxLength", "pattern", "not"].every((keyword) => !(keyword in schema));
      return { kind: "string", ...counts(schema.minLength, schema.maxLength), free };
    }
    case "array":
      return arrayShape(schema);
    case "object":
      return objectShape(schema, isRecord(schema.properties) && Object.keys(schema.properties).length > 0);
    default: {
      const signed = ![schema.minimum, schema.exclusiveMinimum].some(
        (floor) => typeof floor === "number" && floor >= 0,
      );
      return { kind: type === "integer" ? "integer" : "number", signed };
    }
  }
}

/** Only a scalar has one spelling: an object's keys come in any order. */
function constantShape(value: unknown): Shape {
  const exactly = (inner: unknown): JsonSchema => ({ const: inner });
  if (Array.isArray(value))
    return arrayShape({ prefixItems: value.map(exactly), items: false, minItems: value.length });
  if (isRecord(value)) {
    const properties = Object.entries(value).map(([key, inner]) => ({ key, schema: exactly(inner), required: true }));
    return { kind: "object", properties, others: undefined };
  }
  // The double has lost digits that the model is to write.
  const rounded = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return rounded ? { kind: "number", signed: true } : { kind: "constant", value };
}

export function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0;
}

function counts(min: unknown, max: unknown): { min: number; max: number } {
  const least = isCount(min) ? Math.min(min, MAX_COUNTED) : 0;
  return { min: least, max: isCount(max) && max >= least && max <= MAX_COUNTED ? max : Infinity };
}

function arrayShape(schema: JsonSchema): ArrayShape {
  // Draft 7 writes a tuple as a list under `items`; 2020-12 as `prefixItems`.
  const [leading, items] = Array.isArray(schema.items)
    ? [schema.items, schema.additionalItems]
    : [Array.isArray(schema.prefixItems) ? schema.prefixItems : [], schema.items];
  return {
    kind: "array",
    leading: leading.slice(0, MAX_COUNTED),
    items: leading.length > MAX_COUNTED ? true : items === false ? undefined : (items ?? true),
    ...counts(schema.minItems, schema.maxItems),
  };
}

function objectShape(schema: JsonSchema, listsKeys: boolean): ObjectShape {
  const { properties, patternProperties, additionalProperties, unevaluatedProperties } = schema;
  const stated = patternProperties === undefined ? additionalProperties : true;
  // A schema that lists its keys rarely means to invite others, whatever the standard's default.
  const opened = Boolean(unevaluatedProperties) || OPENING_KEYWORDS.some((keyword) => keyword in schema);
  const closedByChoice = stated === undefined && listsKeys && !opened;
  const others = stated === false || closedByChoice ? undefined : (stated ?? true);

  const required = new Set(Array.isArray(schema.required) ? schema.required : []);
  const schemas = new Map(Object.entries(isRecord(properties) ? properties : {}));
  for (const key of required) if (typeof key === "string" && !schemas.has(key)) schemas.set(key, others ?? true);
  return {
    kind: "object",
    properties: [...schemas]
      .filter(([, property]) => property !== false)
      .map(([key, property]) => ({ key, schema: property, required: required.has(key) })),
    others,
    closedByChoice,
  };
}
