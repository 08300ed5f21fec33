import { z } from "zod";
import type { OfferedTool } from "../../request.js";
import { optionalText, parseAs, type Typed, toolList, toolName, toolSchema } from "../fields.js";

/** A tool as the client knows it. */
export interface ToolAddress {
  readonly name: string;
  readonly namespace?: string;
}

export interface ClientTool extends ToolAddress {
  /** It takes free text, which the model writes as the argument `input`. */
  readonly isCustom: boolean;
}

const named = z.object({ name: toolName, description: optionalText });
const namespaceTool = named.extend({ tools: toolList });
const leafTool = named.extend({
  parameters: toolSchema,
  format: z.object({ syntax: optionalText, definition: optionalText }).nullish(),
});

/** A request's tools as one flat list. The model knows each by its own name, unless an earlier tool has that. */
export class ResponsesTools {
  readonly offered: OfferedTool[] = [];
  readonly leftOut: string[] = [];
  readonly #byName = new Map<string, ClientTool>();

  /** `at` is where the list stands in the body. */
  add(tools: readonly Typed[], at: readonly PropertyKey[], within?: z.infer<typeof named>): void {
    for (const [index, tool] of tools.entries()) {
      const type = tool.type ?? "function";
      if (type === "namespace" && !within) {
        const namespace = parseAs(namespaceTool, tool, [...at, index]);
        this.add(namespace.tools, [...at, index, "tools"], namespace);
      } else if (type === "function" || type === "custom") {
        const about = index === 0 && within?.description ? `: ${within.description}` : "";
        this.#addLeaf(tool, [...at, index], within?.name, within ? `(${within.name}${about}) ` : "");
      } else this.leftOut.push(type);
    }
  }

  nameOf({ name, namespace }: ToolAddress): string {
    const qualified = `${namespace ?? "functions"}.${name}`;
    return this.#byName.has(qualified) ? qualified : name;
  }

  clientTool(name: string): ClientTool {
    return this.#byName.get(name) ?? { name, isCustom: false };
  }

  #addLeaf(tool: Typed, at: readonly PropertyKey[], namespace: string | undefined, lead: string): void {
    const { name, description = "", parameters, format } = parseAs(leafTool, tool, at);
    const isCustom = tool.type === "custom";
    const holder = this.#byName.get(name);
    const modelName = holder && holder.namespace !== namespace ? `${namespace ?? "functions"}.${name}` : name;
    this.#byName.set(modelName, { name, namespace, isCustom });
    const schema = isCustom ? customSchema(format ?? {}) : parameters;
    const param = z.core.toDotPath([...at, isCustom ? "format" : "parameters"]);
    this.offered.push({ name: modelName, description: lead + description, schema, param });
  }
}

/** A regular expression is checked. A Lark grammar is only shown. */
function customSchema({ syntax, definition }: { syntax?: string; definition?: string }): OfferedTool["schema"] {
  const rule =
    syntax === "regex"
      ? { pattern: `^(?:${definition})$` }
      : { description: definition ? `The raw text, in this grammar:\n${definition.trim()}` : "The raw text." };
  return { type: "object", properties: { input: { type: "string", ...rule } }, required: ["input"] };
}
