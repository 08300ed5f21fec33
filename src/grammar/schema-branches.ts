import type { JsonSchema } from "../core/calls.js";
import { isRecord } from "../core/json.js";

const ANYTHING: JsonSchema = {};

/** Past this many expansions a schema is relaxed to "any value", and only the validator checks it. */
const MAX_EXPANSIONS = 2000;

/**
 * The plain schemas that `schema` is a union of, with `$ref`, `allOf`, `anyOf`, `oneOf` and lists of types resolved.
 * Subschemas are left as they are, so cycles through them cost nothing.
 */
export function branchesOf(schema: unknown, root: JsonSchema): JsonSchema[] {
  let expansions = 0;

  function expand(node: unknown, open: readonly unknown[]): JsonSchema[] {
    // A schema that is its own branch adds no value, and would be left recursion.
    if (node === false || open.includes(node)) return [];
    if (!isRecord(node) || ++expansions > MAX_EXPANSIONS) return [ANYTHING];

    const { $ref, allOf, anyOf, oneOf, nullable, ...own } = node;
    const inner = (part: unknown): JsonSchema[] => expand(part, [...open, node]);
    const factors = [
      Array.isArray(own.type) ? own.type.map((type) => ({ ...own, type })) : [own],
      ...(typeof $ref === "string" ? [inner(resolveRef($ref, root))] : []),
      ...(Array.isArray(allOf) ? allOf.map(inner) : []),
      ...[anyOf, oneOf].filter(Array.isArray).map((options) => options.flatMap(inner)),
    ];
    const branches = factors.reduce<JsonSchema[]>(
      (left, right) => {
        if (left.length * right.length > MAX_EXPANSIONS) expansions = Infinity;
        return expansions > MAX_EXPANSIONS ? [] : left.flatMap((a) => right.flatMap((b) => intersect(a, b)));
      },
      [ANYTHING],
    );
    return nullable === true ? [...branches, { type: "null" }] : branches;
  }

  const branches = expand(schema, []);
  return expansions > MAX_EXPANSIONS || branches.length === 0 ? [ANYTHING] : branches;
}

/** Where both sides set a keyword, one is kept: that only widens the grammar. */
function intersect(a: JsonSchema, b: JsonSchema): JsonSchema[] {
  const both: Record<string, unknown> = { ...a, ...b };
  if (a.type !== undefined && b.type !== undefined && a.type !== b.type) {
    if (![a.type, b.type].every((type) => type === "number" || type === "integer")) return [];
    both.type = "integer";
  }
  if (isRecord(a.properties) && isRecord(b.properties)) both.properties = { ...a.properties, ...b.properties };
  if (Array.isArray(a.required) && Array.isArray(b.required)) both.required = [...a.required, ...b.required];
  return [both];
}

/** Follows a JSON pointer. Anchors and other documents give undefined, which stands for any value. */
function resolveRef(reference: string, root: JsonSchema): unknown {
  if (reference !== "#" && !reference.startsWith("#/")) return undefined;
  return reference
    .split("/")
    .slice(1)
    .map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>((node, key) => (isRecord(node) || Array.isArray(node) ? Reflect.get(node, key) : undefined), root);
}
