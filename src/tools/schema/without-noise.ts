import type { JsonSchema } from "../../core/calls.js";
import { jsonText, parseJson } from "../../core/json.js";

/** Zod 4 puts these on every integer. */
const SAFE_INTEGER_BOUNDS = { minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER };

/** A plain copy without what costs prompt tokens and tells the model nothing. */
export function withoutNoise(schema: JsonSchema): JsonSchema {
  const copy = parseJson(jsonText(schema)) as Record<string, unknown>;
  delete copy.$schema;
  const nodes = [copy];
  for (const node of nodes) {
    for (const [keyword, bound] of Object.entries(SAFE_INTEGER_BOUNDS))
      if (node[keyword] === bound) delete node[keyword];
    for (const value of Object.values(node)) if (typeof value === "object" && value) nodes.push(value as typeof copy);
  }
  return copy;
}
