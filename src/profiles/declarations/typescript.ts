import { type JsonSchema, listedSchema, type ToolSpec } from "../../core/calls.js";
import { isRecord, spacedJson } from "../../core/json.js";
import { branchesOf, constantsOf } from "../../grammar/schema-branches.js";
import { MAX_DEPTH } from "./gemma.js";

const SCALARS = new Map<unknown, string>([
  ["string", "string"],
  ["integer", "number"],
  ["number", "number"],
  ["boolean", "boolean"],
  ["null", "null"],
]);

/** A tool as the type of a function, as Harmony declares it. A schema is spelled out in depth only once. */
export function declareInTypeScript(tool: ToolSpec): string {
  const declared = new Set<unknown>();

  function typesOf(schema: unknown, depth: number): string[] {
    const inDepth = !declared.has(schema) && depth < MAX_DEPTH;
    declared.add(schema);
    const types = branchesOf(schema, tool.schema).flatMap((branch) => {
      const constants = constantsOf(branch);
      if (constants) return constants.map((constant) => spacedJson(constant));
      if (branch.type === "array") return `${inDepth ? grouped(typesOf(branch.items, depth + 1)) : "any"}[]`;
      if (inDepth && isRecord(branch.properties)) return objectType(branch, branch.properties, depth);
      return branch.type === "object" ? "object" : (SCALARS.get(branch.type) ?? "any");
    });
    return [...new Set(types)];
  }

  function objectType({ required }: JsonSchema, properties: Record<string, unknown>, depth: number): string {
    const members = Object.entries(properties).map(([key, schema]) => {
      const { description, default: preset } = isRecord(schema) ? schema : {};
      const mark = Array.isArray(required) && required.includes(key) ? "" : "?";
      const presetNote = preset === undefined ? "" : `, // default: ${spacedJson(preset)}`;
      return `${comment(description)}${key}${mark}: ${typesOf(schema, depth + 1).join(" | ")}${presetNote},\n`;
    });
    return members.length > 0 ? `{\n${members.join("")}}` : "object";
  }

  const type = typesOf(listedSchema(tool), 0).join(" | ");
  const parameter = type === "object" || type === "any" ? "" : `_: ${type}`;
  return `${comment(tool.description)}type ${tool.name} = (${parameter}) => any;`;
}

function grouped(types: readonly string[]): string {
  return types.length > 1 ? `(${types.join(" | ")})` : types.join("");
}

function comment(text: unknown): string {
  return typeof text === "string" && text ? `// ${text.replaceAll("\n", "\n// ")}\n` : "";
}
