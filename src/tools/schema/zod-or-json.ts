import { z } from "zod";
import type { ZodTypeAny as Zod3Type } from "zod/v3";
import { zodToJsonSchema } from "zod-to-json-schema";
import type { JsonSchema } from "../../core/calls.js";

/** Matched by shape, so that a schema from the user's own copy of Zod 4 or Zod 3 is typed too. */
export type ValueOf<Schema, Otherwise> = Schema extends { _zod: { output: infer Value } }
  ? Value
  : Schema extends { _output: infer Value }
    ? Value
    : Otherwise;

function isZod4(schema: object): schema is z.core.$ZodType {
  return "_zod" in schema;
}

function isZod3(schema: object): schema is Zod3Type {
  return "_def" in schema && !isZod4(schema);
}

/** The model writes a schema's input, in which a field with a default is optional. */
export function toJsonSchema(schema: object): JsonSchema {
  if (isZod4(schema)) return z.toJSONSchema(schema, { io: "input" });
  if (isZod3(schema)) return zodToJsonSchema(schema, { pipeStrategy: "input" });
  return schema as JsonSchema;
}

/** Applies what JSON Schema can't carry: Zod's defaults, transforms and refinements. */
export async function applyZod(schema: object, input: unknown): Promise<{ value?: unknown; problems?: string[] }> {
  if (!isZod4(schema) && !isZod3(schema)) return { value: input };
  const parsed = await (isZod4(schema) ? z.safeParseAsync(schema, input) : schema.safeParseAsync(input));
  if (parsed.success) return { value: parsed.data };
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `"${path.join(".")}": ${message}` : message,
  );
  return { problems };
}
