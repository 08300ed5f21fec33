import type { JsonSchema } from "../core/calls.js";
import { isRecord } from "../core/json.js";
import { branchesOf } from "./schema-branches.js";

export interface Property {
  readonly key: string;
  readonly schema: unknown;
  readonly required: boolean;
}

export interface ObjectShape {
  readonly kind: "object";
  readonly properties: readonly Property[];
  /** The schema of keys that are not listed, where the object takes any. */
  readonly others: unknown;
}

export interface ArrayShape {
  readonly kind: "array";
  readonly leading: readonly unknown[];
  /** The schema of items after the leading ones, where the array takes any. */
  readonly items: unknown;
  readonly min: number;
  readonly max: number;
}

/** The part of a JSON Schema that a grammar can hold. Ajv checks the rest afterwards. */
export type Shape =
  | { readonly kind: "any" | "boolean" }
  | { readonly kind: "constant"; readonly value: unknown }
  | { readonly kind: "string"; readonly min: number; readonly max: number }
  | { readonly kind: "integer" | "number"; readonly signed: boolean }
  | ArrayShape
  | ObjectShape;

/** Each counted repetition costs llama.cpp a rule, so longer counts are left to the validator. */
const MAX_COUNTED = 256;

/** These can admit or demand keys that `properties` does not list. */
const OPENING_KEYWORDS = ["patternProperties", "then", "else", "dependentSchemas", "dependencies"];

/** The shapes that a value of `schema` may take. `root` is the document that its references point into. */
export function shapesOf(schema: unknown, root: JsonSchema): Shape[] {
  return branchesOf(schema, root).flatMap(shapesOfBranch);
}

/** The objects of arguments that a tool takes. */
export function argumentShapes(schema: JsonSchema): ObjectShape[] {
  const objects = shapesOf(schema, schema).filter((shape) => shape.kind === "object");
  return objects.length > 0 ? objects : [{ kind: "object", properties: [], others: true }];
}

function shapesOfBranch(schema: JsonSchema): Shape[] {
  if ("const" in schema) return [{ kind: "constant", value: schema.const }];
  if (Array.isArray(schema.enum) && schema.enum.length > 0) {
    return schema.enum.map((value) => ({ kind: "constant", value }));
  }
  const type = schema.type ?? ("properties" in schema ? "object" : "items" in schema ? "array" : undefined);
  switch (type) {
    case "null":
      return [{ kind: "constant", value: null }];
    case "boolean":
      return [{ kind: "boolean" }];
    case "string":
      return [{ kind: "string", ...counts(schema.minLength, schema.maxLength) }];
    case "integer":
    case "number": {
      const floor = schema.minimum ?? schema.exclusiveMinimum;
      return [{ kind: type === "integer" ? "integer" : "number", signed: !(typeof floor === "number" && floor >= 0) }];
    }
    case "array":
      return [arrayShape(schema)];
    case "object":
      return [objectShape(schema)];
    default:
      return [{ kind: "any" }];
  }
}

function counts(min: unknown, max: unknown): { min: number; max: number } {
  const least = typeof min === "number" ? Math.min(min, MAX_COUNTED) : 0;
  return { min: least, max: typeof max === "number" && max >= least && max <= MAX_COUNTED ? max : Infinity };
}

function arrayShape(schema: JsonSchema): ArrayShape {
  // Draft 7 writes a tuple as a list under `items`; 2020-12 as `prefixItems`.
  const [leading, items] = Array.isArray(schema.items)
    ? [schema.items, schema.additionalItems]
    : [Array.isArray(schema.prefixItems) ? schema.prefixItems : [], schema.items];
  return {
    kind: "array",
    leading,
    items: items === false ? undefined : (items ?? true),
    ...counts(schema.minItems, schema.maxItems),
  };
}

function objectShape(schema: JsonSchema): ObjectShape {
  const listed = isRecord(schema.properties) ? schema.properties : undefined;
  const required = new Set<string>(Array.isArray(schema.required) ? schema.required : []);
  // A schema that lists its keys rarely means to invite others, whatever the standard's default.
  const others = OPENING_KEYWORDS.some((keyword) => keyword in schema)
    ? true
    : (schema.additionalProperties ?? !listed);
  const schemas = new Map(Object.entries(listed ?? {}));
  for (const key of required) if (!schemas.has(key)) schemas.set(key, others || true);
  return {
    kind: "object",
    properties: [...schemas]
      .filter(([, property]) => property !== false)
      .map(([key, property]) => ({ key, schema: property, required: required.has(key) })),
    others: others || undefined,
  };
}
