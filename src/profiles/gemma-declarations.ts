import { type JsonSchema, listedSchema, type ToolSpec } from "../core/calls.js";
import { isRecord } from "../core/json.js";
import { control, type Segment, untrusted } from "../core/segments.js";
import { branchesOf } from "../grammar/schema-branches.js";
import { renderMembers, renderValue, sortedEntries } from "./calls/gemma-values.js";

type Members = [string, Segment[]][];

/** A tool as Gemma's template declares it. */
export function declareTool(tool: ToolSpec): Segment[] {
  const { name, description, schema } = tool;
  const declaration = renderMembers([
    ["description", renderValue(description)],
    ["parameters", declareSchema(listedSchema(tool), schema, new Set(), true)],
  ]);
  return [control("<|tool>"), untrusted(`declaration:${name}`), ...declaration, control("<tool|>")];
}

/** The notation has no unions or references, so a schema is declared by its first branch, and in depth only once. */
function declareSchema(schema: unknown, root: JsonSchema, declared: Set<unknown>, isRoot: boolean = false): Segment[] {
  const branches = branchesOf(schema, root);
  const branch = branches.find(({ type }) => type !== "null") ?? {};
  const { description, items, properties, required, type } = branch;
  const inDepth = !declared.has(schema);
  declared.add(schema);
  const declare = (inner: unknown): Segment[] => declareSchema(inner, root, declared);

  const members: Members = [];
  if (description && !isRoot) members.push(["description", renderValue(description)]);
  const constants = branches.flatMap((each) => each.enum ?? ("const" in each ? [each.const] : []));
  if (constants.length > 0) members.push(["enum", renderValue(constants)]);
  if (inDepth && isRecord(items)) members.push(["items", declare(items)]);
  if (branches.some((each) => each.type === "null")) members.push(["nullable", renderValue(true)]);
  if (inDepth && isRecord(properties) && Object.keys(properties).length > 0) {
    members.push(["properties", renderMembers(sortedEntries(properties).map(([key, each]) => [key, declare(each)]))]);
  }
  if (Array.isArray(required) && required.length > 0) members.push(["required", renderValue(required)]);
  if (typeof type === "string") members.push(["type", renderValue(type.toUpperCase())]);
  return renderMembers(members);
}
