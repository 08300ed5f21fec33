import type { JsonSchema, ToolCall } from "../core/calls.js";
import { ToolError } from "../core/errors.js";
import { invalidArguments } from "./schema/problems.js";
import { withoutNoise } from "./schema/without-noise.js";
import { applyZod, toJsonSchema, type ValueOf } from "./schema/zod-or-json.js";
import type { Access, Effects, Tool, ToolContext } from "./tool.js";

export type ArgsOf<Schema> = ValueOf<Schema, ToolCall["args"]>;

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

async function parseArgs(tool: string, schema: object, args: ToolCall["args"]): Promise<unknown> {
  const { value, problems } = await applyZod(schema, args);
  if (problems) throw new ToolError(invalidArguments(tool, problems));
  return value;
}
