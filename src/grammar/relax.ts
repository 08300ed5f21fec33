import type { JsonSchema } from "../core/calls.js";
import { isRecord } from "../core/json.js";
import { nativeRegExp } from "../core/patterns.js";
import { isFilledList, typesOf } from "./schema-branches.js";
import { References } from "./schema-references.js";
import { isCount } from "./shapes.js";

type Draft = Record<string, unknown>;

const MAX_DEPTH = 64;
const MAX_SUBSCHEMAS = 5000;

const isNumber = (value: unknown): boolean => typeof value === "number";
const isPattern = (value: unknown): boolean => typeof value === "string" && nativeRegExp(value) !== undefined;
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === "string");

/** The keywords that hold no schema, and what each must hold. */
const WELL_FORMED: Readonly<Record<string, (value: unknown) => boolean>> = {
  type: (value) => typesOf(value) !== undefined,
  const: () => true,
  enum: isFilledList,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isNumber,
  exclusiveMaximum: isNumber,
  multipleOf: (value) => typeof value === "number" && value > 0,
  minLength: isCount,
  maxLength: isCount,
  pattern: isPattern,
  minItems: isCount,
  maxItems: isCount,
  minContains: isCount,
  maxContains: isCount,
  uniqueItems: (value) => typeof value === "boolean",
  minProperties: isCount,
  maxProperties: isCount,
  required: isNames,
  dependentRequired: (value) => isRecord(value) && Object.values(value).every(isNames),
  $dynamicRef: () => false,
  $recursiveRef: () => false,
};

const HOLD_A_LIST = ["allOf", "anyOf", "oneOf", "prefixItems"];
const HOLD_A_MAP = ["properties", "patternProperties", "dependentSchemas"];
/** Their schemas apply to the value itself, so a cycle through them alone would never end. */
const IN_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"];
const ON_PARTS = [
  ...["prefixItems", "items", "contains", "unevaluatedItems"],
  ...["properties", "patternProperties", "additionalProperties", "propertyNames", "unevaluatedProperties"],
];

/** Where a keyword was relaxed, these would refuse values that they took before. */
const REFUSING_MORE: Readonly<Record<string, readonly string[]>> = {
  not: ["not"],
  if: ["if", "then", "else"],
  contains: ["maxContains"],
};

/**
 * A well-formed schema of draft 2020-12 that takes every value which `schema` was meant to take, whatever its draft.
 * Constraints that are malformed, endless or out of reach are left out, and all others stay. `exact` says that none was.
 */
export function relax(schema: JsonSchema): { relaxed: JsonSchema; exact: boolean } {
  const references = new References(schema);
  const first = new Relaxer(references, false);
  const relaxed = first.document(schema);
  const exact = first.relaxations === 0;
  return { relaxed: exact ? relaxed : new Relaxer(references, true).document(schema), exact };
}

class Relaxer {
  relaxations = 0;
  #subschemas = 0;
  readonly #numbers = new Map<unknown, number>();
  readonly #definitions = new Map<number, unknown>();

  constructor(
    private readonly references: References,
    /** Whether a definition may turn out to be relaxed. It may be written only after its users. */
    private readonly doubtsReferences: boolean,
  ) {}

  document(root: JsonSchema): JsonSchema {
    this.#pointerTo(root);
    for (const target of this.#numbers.keys()) this.#define(target, [], 0);
    return { ...(this.#definitions.get(0) as Draft), $defs: Object.fromEntries(this.#definitions) };
  }

  #pointerTo(target: unknown): string {
    if (!this.#numbers.has(target)) this.#numbers.set(target, this.#numbers.size);
    return `#/$defs/${this.#numbers.get(target)}`;
  }

  #define(target: unknown, open: readonly unknown[], depth: number): void {
    const number = this.#numbers.get(target) as number;
    if (!this.#definitions.has(number)) this.#definitions.set(number, this.#schema(target, [...open, target], depth));
  }

  /** `open` lists the definitions that apply to this same value. It is absent inside a part of their value. */
  #schema(node: unknown, open: readonly unknown[] | undefined, depth: number): unknown {
    if (typeof node === "boolean") return node;
    if (!isRecord(node) || depth > MAX_DEPTH || ++this.#subschemas > MAX_SUBSCHEMAS) {
      this.relaxations++;
      return {};
    }
    const result: Draft = {};
    const relaxed = new Set<string>();
    for (const [keyword, value] of Object.entries(inNewestDraft(node))) {
      if (value === undefined) continue;
      const before = this.relaxations;
      const kept = this.#keyword(node, keyword, value, open, depth + 1);
      if (kept !== undefined) result[keyword] = kept;
      if (this.relaxations > before) relaxed.add(keyword);
    }
    return withoutSideEffects(result, relaxed);
  }

  /** Undefined for a keyword that is left out. */
  #keyword(
    node: JsonSchema,
    keyword: string,
    value: unknown,
    open: readonly unknown[] | undefined,
    depth: number,
  ): unknown {
    if (keyword === "$ref") return this.#reference(node, open, depth);
    if (Object.hasOwn(WELL_FORMED, keyword)) return WELL_FORMED[keyword]?.(value) ? value : this.#leaveOut();
    if (!IN_PLACE.includes(keyword) && !ON_PARTS.includes(keyword)) return undefined;

    const inner = (schema: unknown): unknown =>
      this.#schema(schema, IN_PLACE.includes(keyword) ? open : undefined, depth);
    if (HOLD_A_MAP.includes(keyword)) {
      const usable = isRecord(value) && (keyword !== "patternProperties" || Object.keys(value).every(isPattern));
      if (!usable) return this.#leaveOut();
      return Object.fromEntries(Object.entries(value).map(([key, schema]) => [key, inner(schema)]));
    }
    if (!HOLD_A_LIST.includes(keyword)) return inner(value);
    const schemas = keyword === "anyOf" || keyword === "oneOf" ? this.references.optionsOf(node, keyword) : value;
    return isFilledList(schemas) ? schemas.map(inner) : this.#leaveOut();
  }

  #reference(node: JsonSchema, open: readonly unknown[] | undefined, depth: number): string | undefined {
    const target = this.references.targetOf(node);
    if (target === undefined || open?.includes(target)) return this.#leaveOut();
    const pointer = this.#pointerTo(target);
    if (open) this.#define(target, open, depth);
    if (this.doubtsReferences) this.relaxations++;
    return pointer;
  }

  #leaveOut(): undefined {
    this.relaxations++;
  }
}

/** Rewrites draft 7's tuples and `dependencies`, and OpenAPI's `nullable`. */
function inNewestDraft(schema: JsonSchema): Draft {
  const result: Draft = { ...schema };
  if (Array.isArray(schema.items)) Object.assign(result, { prefixItems: schema.items, items: schema.additionalItems });
  if (schema.nullable === true && typesOf(schema.type)) result.type = typesOf([schema.type, "null"].flat());
  if (isRecord(schema.dependencies)) {
    const entries = Object.entries(schema.dependencies);
    result.dependentRequired ??= Object.fromEntries(entries.filter(([, value]) => Array.isArray(value)));
    result.dependentSchemas ??= Object.fromEntries(entries.filter(([, value]) => !Array.isArray(value)));
  }
  return result;
}

/** A looser part makes some keywords stricter, as under `not`. So those go too. */
function withoutSideEffects(schema: Draft, relaxed: ReadonlySet<string>): Draft {
  if (relaxed.size === 0) return schema;
  const unsafe = [
    "unevaluatedItems",
    "unevaluatedProperties",
    ...[...relaxed].flatMap((key) => REFUSING_MORE[key] ?? []),
  ];
  if (relaxed.has("patternProperties") && !schema.patternProperties) unsafe.push("additionalProperties");
  if (relaxed.has("oneOf") && schema.oneOf) {
    schema.allOf = [schema.allOf ?? [], { anyOf: schema.oneOf }].flat();
    unsafe.push("oneOf");
  }
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !unsafe.includes(keyword)));
}
