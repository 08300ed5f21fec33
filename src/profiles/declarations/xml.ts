import { listedSchema, type ToolSpec } from "../../core/calls.js";
import { isRecord, spacedJson } from "../../core/json.js";

type Fields = Record<string, unknown>;

/** A tool as Qwen3-Coder's template declares it. Nemotron's has `enum` among the `first` keywords, and `required` `last`. */
export function declareInXml(tool: ToolSpec, first: readonly string[] = [], last: readonly string[] = []): string {
  const { type: _, properties, ...rest } = listedSchema(tool);
  const parameters = Object.entries(isRecord(properties) ? properties : {}).map(([name, schema]) => {
    const fields = isRecord(schema) ? schema : {};
    const leading = pick(fields, ["type", "description", ...first]);
    return `\n<parameter>${tags({ name, ...leading, ...omit(fields, ["name"]) })}\n</parameter>`;
  });
  const keywords = tags({ ...omit(rest, last), ...pick(rest, last) });
  const head = tags({ name: tool.name, description: tool.description });
  return `<function>${head}\n<parameters>${parameters.join("")}${keywords}\n</parameters>\n</function>`;
}

function tags(fields: Fields): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `\n<${key}>${typeof value === "string" ? value.trim() : spacedJson(value)}</${key}>`)
    .join("");
}

function pick(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(keys.map((key) => [key, fields[key]]));
}

function omit(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}
