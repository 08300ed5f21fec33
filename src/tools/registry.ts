import type { ValidateFunction } from "ajv";
import { REPLY_TOOL, type ToolCall, type ToolSpec } from "../core/calls.js";
import { messageOf } from "../core/errors.js";
import { byLikeness } from "../core/likeness.js";
import { clip } from "../core/text.js";
import { describeProblem, invalidArguments } from "./schema/problems.js";
import { SchemaCompiler } from "./schema/schema-compiler.js";
import { withoutNoise } from "./schema/without-noise.js";
import type { Tool } from "./tool.js";

/** What every call format can spell without quoting. */
const TOOL_NAME = /^[A-Za-z_][\w.-]{0,63}$/;
const MAX_NAMES_OFFERED = 12;

interface Entry {
  readonly tool: Tool;
  readonly spec: ToolSpec;
  readonly accepts: ValidateFunction;
}

/** The usable tools, by name, each with its compiled schema. */
export class Registry {
  readonly specs: readonly ToolSpec[];
  readonly #entries = new Map<string, Entry>();

  constructor(tools: readonly Tool[], warn: (message: string) => void) {
    const compiler = new SchemaCompiler();
    for (const tool of tools) {
      try {
        this.#checkName(tool.name);
        const { name, description, unlisted } = tool;
        const spec = { name, description, schema: withoutNoise(tool.schema), ...(unlisted && { unlisted }) };
        this.#entries.set(tool.name, { tool, spec, accepts: compiler.compileArguments(spec.schema) });
      } catch (error) {
        warn(`The tool ${JSON.stringify(tool.name)} is disabled: ${messageOf(error).split("\n")[0]}`);
      }
    }
    this.specs = [...this.#entries.values()].map((entry) => entry.spec);
  }

  find(name: string): Tool | undefined {
    return this.#entries.get(name)?.tool;
  }

  problemWith({ name, args }: ToolCall): string | undefined {
    const accepts = this.#entries.get(name)?.accepts;
    if (!accepts) {
      const shownName = clip(name, 64);
      const offered = byLikeness(shownName, [...this.#entries.keys(), REPLY_TOOL]).slice(0, MAX_NAMES_OFFERED);
      return `There is no tool ${JSON.stringify(shownName)}. Use one of: ${offered.join(", ")}.`;
    }
    return accepts(args) ? undefined : invalidArguments(name, (accepts.errors ?? []).map(describeProblem));
  }

  #checkName(name: unknown): void {
    if (typeof name !== "string" || !TOOL_NAME.test(name)) {
      throw new Error('a name has 1 to 64 letters, digits, "_", "." or "-", and starts with a letter or "_"');
    }
    if (name === REPLY_TOOL || this.#entries.has(name)) throw new Error("another tool has that name");
  }
}
