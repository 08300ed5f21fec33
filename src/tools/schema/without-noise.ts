import type { JsonSchema } from "../../core/calls.js";

/** A plain copy without what costs prompt tokens and tells the model nothing. */
export function withoutNoise(schema: JsonSchema): JsonSchema {
  const { $schema: _draft, ...rest } = schema;
  return JSON.parse(JSON.stringify(rest, (key, value) => (isSafeIntegerBound(key, value) ? undefined : value)));
}

/** Zod 4 puts these on every integer. */
function isSafeIntegerBound(key: string, value: unknown): boolean {
  return (
    (key === "minimum" && value === Number.MIN_SAFE_INTEGER) || (key === "maximum" && value === Number.MAX_SAFE_INTEGER)
  );
}
