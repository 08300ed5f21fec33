import { type JsonSchema, listedSchema, type ToolSpec } from "../../core/calls.js";
import { isRecord } from "../../core/json.js";
import { control, joinSegments, type Segment, untrusted } from "../../core/segments.js";
import { branchesOf, constantsOf } from "../../grammar/schema-branches.js";
import { renderMembers, renderValue, sortedEntries } from "../calls/gemma-values.js";

/** Below this a declaration names a value's type and no more. */
export const MAX_DEPTH = 32;

type Members = [string, Segment[]][];

/** A tool as Gemma's template declares it. The notation has no references, so a schema is given in depth only once. */
export function declareForGemma(tool: ToolSpec): Segment[] {
  const declared = new Set<unknown>();

  function declare(schema: unknown, depth: number): Segment[] {
    const inDepth = !declared.has(schema) && depth < MAX_DEPTH;
    declared.add(schema);
    const branches = branchesOf(schema, tool.schema);
    const options = branches.filter(({ type }) => type !== "null");
    const nullable = options.length < branches.length;
    const inner = inDepth ? (each: unknown) => declare(each, depth + 1) : undefined;
    // A union of constants is one enum.
    if (options.length < 2 || options.every(constantsOf)) {
      const { const: _, ...first } = options[0] ?? {};
      const description = depth > 0 ? first.description : undefined;
      return declareBranch(
        { ...first, description, nullable, enum: branches.flatMap((each) => constantsOf(each) ?? []) },
        inner,
      );
    }
    const shared = isRecord(schema) ? schema.description : undefined;
    const anyOf = options.map(({ description, ...option }) =>
      declareBranch({ ...option, description: description === shared ? undefined : description }, inner),
    );
    const list = [control("["), ...joinSegments(anyOf, ","), control("]")];
    return declareBranch({ description: depth > 0 ? shared : undefined, nullable }, inner, [["anyOf", list]]);
  }

  const declaration = renderMembers([
    ["description", renderValue(tool.description)],
    ["parameters", declare(listedSchema(tool), 0)],
  ]);
  return [control("<|tool>"), untrusted(`declaration:${tool.name}`), ...declaration, control("<tool|>")];
}

function declareBranch(
  branch: JsonSchema,
  declare: ((schema: unknown) => Segment[]) | undefined,
  leading: Members = [],
): Segment[] {
  const { description, items, nullable, properties, required, type } = branch;
  const constants = constantsOf(branch) ?? [];
  const members: Members = [...leading];
  if (description) members.push(["description", renderValue(description)]);
  if (constants.length > 0) members.push(["enum", renderValue(constants)]);
  if (declare && isRecord(items)) members.push(["items", declare(items)]);
  if (nullable) members.push(["nullable", renderValue(true)]);
  if (declare && isRecord(properties) && Object.keys(properties).length > 0) {
    members.push(["properties", renderMembers(sortedEntries(properties).map(([key, each]) => [key, declare(each)]))]);
  }
  if (Array.isArray(required) && required.length > 0) members.push(["required", renderValue(required)]);
  if (typeof type === "string") members.push(["type", renderValue(type.toUpperCase())]);
  return renderMembers(members);
}
