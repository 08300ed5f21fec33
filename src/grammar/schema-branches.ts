import type { JsonSchema } from "../core/calls.js";
import { isRecord } from "../core/json.js";
import { References } from "./schema-references.js";

export const TYPES: readonly unknown[] = ["null", "boolean", "string", "integer", "number", "array", "object"];

/** Stands for a part that is left to the validator. That part may list keys, so it opens the object. */
const RELAXED: JsonSchema = { additionalProperties: true };

const ARRAY_KEYWORDS = ["prefixItems", "items", "additionalItems"];
const ANNOTATIONS = ["title", "description", "default", "examples", "deprecated", "$comment"];

/** An `allOf` of unions multiplies them. A factor that would take the product past this is relaxed. */
const MAX_PRODUCT = 8;
const MAX_DEPTH = 64;
/** In keywords and members merged, for all of one document. */
const WORK = { least: 10_000, perCharacter: 10, most: 400_000 };

/**
 * The plain schemas that `schema` is a union of, with `$ref`, `allOf`, `anyOf`, `oneOf` and lists of types resolved.
 * Subschemas are left as they are, so cycles through them cost nothing. A schema always gives the same list.
 */
export function branchesOf(schema: unknown, root: JsonSchema): readonly JsonSchema[] {
  return expanderFor(root).branchesOf(schema);
}

/** The branches of what `schema` refers to, where it adds only annotations. So all users of a definition share a list. */
export function sharedBranchesOf(schema: unknown, root: JsonSchema): readonly JsonSchema[] {
  const onlyRefers =
    isRecord(schema) && Object.keys(schema).every((key) => key === "$ref" || ANNOTATIONS.includes(key));
  return branchesOf(onlyRefers ? expanderFor(root).references.targetOf(schema) : schema, root);
}

const expanders = new WeakMap<JsonSchema, Expander>();

function expanderFor(root: JsonSchema): Expander {
  const expander = expanders.get(root) ?? new Expander(root);
  expanders.set(root, expander);
  return expander;
}

class Expander {
  readonly references: References;
  readonly #known = new Map<unknown, readonly JsonSchema[]>();
  #workLeft: number;
  /** One schema may use half of the work that is left, so that the others stay exact. */
  #reserved = 0;

  constructor(root: JsonSchema) {
    this.references = new References(root);
    this.#workLeft = Math.min(WORK.least + WORK.perCharacter * JSON.stringify(root).length, WORK.most);
  }

  branchesOf(schema: unknown): readonly JsonSchema[] {
    const known = this.#known.get(schema);
    if (known) return known;
    this.#reserved = this.#workLeft / 2;
    const expanded = this.#expand(schema, []);
    const branches = expanded.length > 0 ? expanded : [{}];
    this.#known.set(schema, branches);
    return branches;
  }

  #expand(node: unknown, open: readonly unknown[]): JsonSchema[] {
    if (node === false) return [];
    if (!isRecord(node)) return [node === true ? {} : RELAXED];
    if (open.length > MAX_DEPTH || open.includes(node) || !this.#spend(weightOf(node))) return [RELAXED];

    const { $ref, allOf, anyOf, oneOf, nullable, type, ...own } = node;
    const inner = (part: unknown): JsonSchema[] => this.#expand(part, [...open, node]);
    const unions = [this.references.optionsOf(node, "anyOf"), this.references.optionsOf(node, "oneOf")];
    const factors = [
      ...($ref === undefined ? [] : [inner(this.references.targetOf(node))]),
      ...("$dynamicRef" in own ? [[RELAXED]] : []),
      ...(Array.isArray(allOf) ? allOf.map(inner) : []),
      ...unions.filter(isFilledList).map((options) => options.flatMap(inner)),
    ];
    const types = typesOf(type)?.map((each) => ({ ...own, type: each })) ?? [own];
    const branches = factors.reduce((left, right) => this.#product(left, right), types);
    return nullable === true ? [...branches, { type: "null" }] : branches;
  }

  #product(left: readonly JsonSchema[], right: readonly JsonSchema[]): JsonSchema[] {
    const weight = (side: readonly JsonSchema[]): number => side.reduce((sum, each) => sum + weightOf(each), 0);
    if (!this.#spend(weight(left) * right.length + weight(right) * left.length)) return [RELAXED];
    const product = left.flatMap((a) => right.flatMap((b) => intersect(a, b)));
    const tooMany = product.length > Math.max(MAX_PRODUCT, left.length + right.length);
    return tooMany ? left.flatMap((a) => intersect(a, RELAXED)) : product;
  }

  #spend(work: number): boolean {
    const affordable = this.#workLeft - work >= this.#reserved;
    this.#workLeft -= affordable ? work : 1;
    return affordable;
  }
}

/** Undefined where `type` is absent, or names one that JSON Schema doesn't have. */
export function typesOf(type: unknown): unknown[] | undefined {
  const types = [...new Set([type].flat())];
  return types.length > 0 && types.every((each) => TYPES.includes(each)) ? types : undefined;
}

/** The values of a branch that lists them. */
export function constantsOf(branch: JsonSchema): readonly unknown[] | undefined {
  return "const" in branch ? [branch.const] : isFilledList(branch.enum) ? branch.enum : undefined;
}

export function isFilledList(value: unknown): value is unknown[] {
  return Array.isArray(value) && value.length > 0;
}

function weightOf(schema: JsonSchema): number {
  const { properties, required, allOf, anyOf, oneOf } = schema;
  return [schema, properties, required, schema.enum, allOf, anyOf, oneOf].reduce<number>(
    (sum, part) => sum + (Array.isArray(part) ? part.length : isRecord(part) ? Object.keys(part).length : 0),
    1,
  );
}

/** Where both sides set a keyword that stands alone, one is kept: that only widens the grammar. */
function intersect(a: JsonSchema, b: JsonSchema): JsonSchema[] {
  const both: Record<string, unknown> = { ...a, ...b };
  if (a.type !== undefined && b.type !== undefined && a.type !== b.type) {
    if (![a.type, b.type].every((type) => type === "number" || type === "integer")) return [];
    both.type = "integer";
  }
  if (b.additionalProperties === true) both.additionalProperties = a.additionalProperties ?? true;
  if (Array.isArray(a.required) && Array.isArray(b.required)) both.required = [...a.required, ...b.required];
  if (isRecord(a.properties)) {
    const merged = new Map(Object.entries(a.properties));
    for (const [key, schema] of Object.entries(isRecord(b.properties) ? b.properties : {})) {
      merged.set(key, merged.has(key) ? allOf(merged.get(key), schema) : schema);
    }
    both.properties = Object.fromEntries(merged);
  }
  // These keywords mean something only together.
  const tuple = [b, a].find(({ prefixItems, items }) => Array.isArray(prefixItems) || Array.isArray(items));
  if (tuple) for (const keyword of ARRAY_KEYWORDS) both[keyword] = tuple[keyword];
  else if (a.items !== undefined && b.items !== undefined) both.items = allOf(a.items, b.items);
  return [both];
}

/** Each side may list keys of a nested object, so neither can be dropped. */
function allOf(a: unknown, b: unknown): unknown {
  return a === b ? a : { allOf: [a, b] };
}
