import { z } from "zod";
import { spacedJson } from "../../../core/json.js";
import { withoutNoise } from "../../../tools/schema/without-noise.js";
import type { OfferedTool } from "../../request.js";
import { optionalText, parseAs, type Typed, toolName, toolSchema } from "../fields.js";

const clientTool = z.object({
  name: toolName,
  description: optionalText,
  input_schema: toolSchema,
  defer_loading: z.boolean().nullish(),
});

/** A request's tools. A deferred one is declared where the history loads it, so that the prompt only grows. */
export class MessagesTools {
  readonly leftOut: string[] = [];
  readonly #known = new Map<string, OfferedTool>();
  readonly #listed: OfferedTool[] = [];
  readonly #loaded = new Map<string, OfferedTool>();

  constructor(tools: readonly Typed[]) {
    // The vendor's own search is left out, so nothing else would ever load them.
    const listsAll = tools.some(({ type }) => type?.startsWith("tool_search_tool"));
    for (const [index, tool] of tools.entries()) {
      const offered = this.#read(tool, ["tools", index]);
      if (offered && (listsAll || !tool.defer_loading)) this.#listed.push(offered);
    }
  }

  get offered(): OfferedTool[] {
    return [...this.#listed, ...this.#loaded.values()];
  }

  /** Returns the text that declares it. */
  load(name: string): string {
    const tool = this.#known.get(name);
    if (!tool) return `[The tool ${JSON.stringify(name)} is not available.]`;
    if (!this.#listed.includes(tool)) this.#loaded.set(name, { ...tool, inHistory: true });
    const parameters = tool.schema && withoutNoise(tool.schema);
    return `You can now call this tool: ${spacedJson({ name, description: tool.description, parameters })}`;
  }

  /** Loads a tool that a message defines. */
  define(tool: Typed, at: readonly PropertyKey[]): string {
    return this.load(this.#read(tool, at)?.name ?? String(tool.type));
  }

  #read(tool: Typed, at: readonly PropertyKey[]): OfferedTool | undefined {
    if (tool.type && tool.type !== "custom") return void this.leftOut.push(tool.type);
    const { name, description = "", input_schema: schema } = parseAs(clientTool, tool, at);
    const offered = { name, description, schema, param: z.core.toDotPath([...at, "input_schema"]) };
    this.#known.set(name, offered);
    return offered;
  }
}
