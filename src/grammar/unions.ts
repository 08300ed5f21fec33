import type { JsonSchema } from "../core/calls.js";
import { stateCount } from "./any-order.js";
import { constantsOf, sharedBranchesOf } from "./schema-branches.js";
import type { ArrayShape, ObjectShape, Property, Shape } from "./shape.js";

/**
 * llama.cpp follows every parse of a text, with a stack for each character that may come next, and compares all stacks
 * with each other. The objects of a union start alike, so each is a parse, and nested unions multiply them.
 */
const MAX_PARSES = 32;
const MAX_STACKS = 1024;
const MAX_UNION_STATES = 640;
const MAX_TAGS = 64;

const ANY_OBJECT: ObjectShape = { kind: "object", properties: [], others: true };

/** Shapes that admit all that `shapes` do, where `parses` parses are under way already. Some may be merged into one. */
export function withFewParses(shapes: readonly Shape[], root: JsonSchema, parses: number = 1): readonly Shape[] {
  if (shapes.some(({ kind }) => kind === "any")) return [{ kind: "any" }];
  const arrays = shapes.filter((shape) => shape.kind === "array");
  const objects = shapes.filter((shape) => shape.kind === "object");
  return [
    ...scalars(shapes),
    ...(arrays.length * parses > MAX_PARSES ? [mergedArray(arrays, root)] : arrays),
    ...fewObjects(objects, root, parses),
  ];
}

function scalars(shapes: readonly Shape[]): Shape[] {
  const strings = shapes.filter((shape) => shape.kind === "string");
  const numbers = shapes.filter((shape) => "signed" in shape);
  const merged: Shape[] = shapes.filter(({ kind }) => kind === "constant");
  if (shapes.some(({ kind }) => kind === "boolean")) merged.push({ kind: "boolean" });
  if (strings.length > 0) merged.push({ kind: "string", ...widest(strings), free: strings.some(({ free }) => free) });
  if (numbers.length > 0) {
    const kind = numbers.every((shape) => shape.kind === "integer") ? "integer" : "number";
    merged.push({ kind, signed: numbers.some(({ signed }) => signed) });
  }
  return merged;
}

function fewObjects(objects: readonly ObjectShape[], root: JsonSchema, parses: number): readonly ObjectShape[] {
  const areNarrow = (some: readonly ObjectShape[]): boolean =>
    parses * some.reduce((keys, { properties }) => keys + properties.length, 0) <= MAX_STACKS;
  if (objects.length * parses <= MAX_PARSES && areNarrow(objects)) {
    const apart = objects.map((object) => withKeysOfSiblings(object, objects, root));
    const states = apart.reduce((sum, { properties }) => sum + stateCount(properties), 0);
    if (areNarrow(apart) && states <= MAX_UNION_STATES) return apart;
  }
  const merged = [mergedObject(objects, root)];
  return areNarrow(merged) ? merged : [ANY_OBJECT];
}

/** A value may fit several objects of a union at once, and then has keys that only the others list. */
function withKeysOfSiblings(object: ObjectShape, union: readonly ObjectShape[], root: JsonSchema): ObjectShape {
  if (!object.closedByChoice) return object;
  const own = new Map(object.properties.map((property) => [property.key, property]));
  const excludes = ({ key, schema, required }: Property): boolean => {
    const mine = own.get(key);
    return mine !== undefined && (required || mine.required) && areDistinctConstants(mine.schema, schema, root);
  };
  const siblings = union.filter((other) => other !== object && !other.properties.some(excludes));
  const borrowed = mergedObject(siblings, root).properties.filter(({ key }) => !own.has(key));
  const properties = [...object.properties, ...borrowed.map((property) => ({ ...property, required: false }))];
  return { ...object, properties, closedByChoice: false };
}

function areDistinctConstants(a: unknown, b: unknown, root: JsonSchema): boolean {
  const [left, right] = [a, b].map((schema) => tagsOf(schema, root));
  return left !== undefined && right !== undefined && !left.some((tag) => right.includes(tag));
}

/** The few scalars that a schema allows, where it is such a tag as tells a union's objects apart. */
function tagsOf(schema: unknown, root: JsonSchema): readonly unknown[] | undefined {
  const branches = sharedBranchesOf(schema, root);
  const lists = branches.slice(0, MAX_TAGS + 1).map(constantsOf);
  const count = lists.reduce((sum, list) => sum + (list?.length ?? Infinity), 0);
  const tags = count <= MAX_TAGS ? lists.flat() : undefined;
  return tags?.every((tag) => typeof tag !== "object" || tag === null) ? tags : undefined;
}

function mergedObject(objects: readonly ObjectShape[], root: JsonSchema): ObjectShape {
  const others = objects.flatMap((object) => (object.others === undefined ? [] : [object.others]));
  const byKey = new Map<string, Property[]>();
  for (const property of objects.flatMap(({ properties }) => properties)) {
    if (!byKey.get(property.key)?.push(property)) byKey.set(property.key, [property]);
  }
  const properties = [...byKey].map(([key, listings]) => {
    const inAll = listings.length === objects.length;
    const schemas = listings.map(({ schema }) => schema);
    const schema = inAll || others.length === 0 ? eitherOf(schemas, root) : true;
    return { key, schema, required: inAll && listings.every(({ required }) => required) };
  });
  return { kind: "object", properties, others: others.length > 0 ? eitherOf(others, root) : undefined };
}

function mergedArray(arrays: readonly ArrayShape[], root: JsonSchema): ArrayShape {
  const schemas = arrays.flatMap(({ leading, items }) => (items === undefined ? leading : [...leading, items]));
  return { kind: "array", leading: [], items: eitherOf(schemas, root), ...widest(arrays) };
}

/** Different objects or arrays become any value: merging them in depth would never end in a recursive schema. */
function eitherOf(schemas: readonly unknown[], root: JsonSchema): unknown {
  const distinct = new Map(schemas.map((schema) => [sharedBranchesOf(schema, root), schema]));
  if (distinct.size === 1) return schemas[0];
  const isFlat = (branch: JsonSchema): boolean =>
    constantsOf(branch) !== undefined || ![undefined, "array", "object"].some((type) => type === branch.type);
  return [...distinct.keys()].every((branches) => branches.every(isFlat)) ? { anyOf: [...distinct.values()] } : true;
}

function widest(ranges: readonly { min: number; max: number }[]): { min: number; max: number } {
  return ranges.reduce((a, b) => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) }), {
    min: Infinity,
    max: 0,
  });
}
