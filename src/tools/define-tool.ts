import { z } from "zod";
import type { ZodTypeAny as Zod3Type } from "zod/v3";
import { zodToJsonSchema } from "zod-to-json-schema";
import type { JsonSchema, ToolCall } from "../core/calls.js";
import { ToolError } from "../core/errors.js";
import { invalidArguments } from "./schema/problems.js";
import { withoutNoise } from "./schema/without-noise.js";
import type { Access, Effects, Tool, ToolContext } from "./tool.js";

/** Matched by shape, so that a schema from the user's own copy of Zod 4 or Zod 3 is typed too. */
export type ArgsOf<Schema> = Schema extends { _zod: { output: infer Args } }
  ? Args
  : Schema extends { _output: infer Args }
    ? Args
    : ToolCall["args"];

export interface ToolDefinition<Schema extends object> {
  readonly name: string;
  readonly description: string;
  /** Zod 4, Zod 3 or JSON Schema, for an object of arguments. */
  readonly schema: Schema;
  /** Optional arguments that can be used but are left out of the prompt. */
  readonly unlisted?: readonly string[];
  /** Defaults to `execute`, which asks before every call. */
  readonly effects?: Effects;
  readonly access?: (args: ArgsOf<Schema>, context: ToolContext) => Access | Promise<Access>;
  readonly run: (args: ArgsOf<Schema>, context: ToolContext) => string | Promise<string>;
}

export function defineTool<Schema extends object>(definition: ToolDefinition<Schema>): Tool {
  const { name, description, schema, unlisted, effects = "execute", access, run } = definition;
  const parse = (args: ToolCall["args"]) => parseArgs(name, schema, args) as Promise<ArgsOf<Schema>>;
  return {
    name,
    description,
    unlisted,
    effects,
    // Converted on use: a schema with no JSON form then disables its tool instead of failing an import.
    get schema(): JsonSchema {
      return withoutNoise(toJsonSchema(schema));
    },
    ...(access && { access: async (args, context) => access(await parse(args), context) }),
    run: async (args, context) => run(await parse(args), context),
  };
}

function isZod4(schema: object): schema is z.core.$ZodType {
  return "_zod" in schema;
}

function isZod3(schema: object): schema is Zod3Type {
  return "_def" in schema && !isZod4(schema);
}

/** The model writes a schema's input, in which a field with a default is optional. */
function toJsonSchema(schema: object): JsonSchema {
  if (isZod4(schema)) return z.toJSONSchema(schema, { io: "input" });
  if (isZod3(schema)) return zodToJsonSchema(schema, { pipeStrategy: "input" });
  return schema as JsonSchema;
}

/** Applies what JSON Schema can't carry: Zod's defaults, transforms and refinements. */
async function parseArgs(tool: string, schema: object, args: ToolCall["args"]): Promise<unknown> {
  if (!isZod4(schema) && !isZod3(schema)) return args;
  const parsed = await (isZod4(schema) ? z.safeParseAsync(schema, args) : schema.safeParseAsync(args));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `"${path.join(".")}": ${message}` : message,
  );
  throw new ToolError(invalidArguments(tool, problems));
}
