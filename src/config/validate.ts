import type { z } from "zod";
import { messageOf, UsageError } from "../core/errors.js";
import { isRecord } from "../core/json.js";
import { byLikeness } from "../core/likeness.js";
import { parseThinking } from "../thinking/setting.js";
import { type Settings, settingsSchema } from "./schema.js";

/** Checks settings from one source. `label` names a key as the user wrote it there, such as `--max-steps`. */
export function validateSettings(values: Record<string, unknown>, label: (key: string) => string): Settings {
  const given = withoutUndefined(values);
  for (const key of ["thinking", "subagentThinking"]) {
    const value = given[key];
    try {
      if (typeof value === "string" || typeof value === "number") given[key] = parseThinking(value);
    } catch (error) {
      throw new UsageError(`${label(key)}: ${messageOf(error)}`);
    }
  }
  const parsed = settingsSchema.safeParse(given, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new UsageError(describeIssue(parsed.error.issues[0] as z.core.$ZodIssue, label));
}

function withoutUndefined(values: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, isRecord(value) ? withoutUndefined(value) : value]),
  );
}

function describeIssue(issue: z.core.$ZodIssue, label: (key: string) => string): string {
  if (issue.code === "unrecognized_keys") {
    const key = issue.keys[0] ?? "";
    const [nearest] = byLikeness(key, keysAt(settingsSchema, issue.path));
    return `${label([...issue.path, key].join("."))} is not a setting. Did you mean "${nearest}"?`;
  }
  const key = issue.path.join(".");
  if (issue.code === "invalid_key") return `${label(key)} is a bad name: ${issue.issues[0]?.message}.`;
  const maybeSecret = key === "apiKey" || issue.path[0] === "mcpServers";
  const shown = maybeSecret || issue.input === undefined ? "" : ` ${JSON.stringify(issue.input).slice(0, 80)}`;
  const wanted = issue.code === "invalid_union" ? issue.errors.map(([first]) => first?.message) : [issue.message];
  const advice = wanted.map((message) => message?.replace(/^(Invalid \w+|Too \w+): /, "")).join(", or ");
  return `${label(key)} has a bad value${shown}: ${advice}.`;
}

function keysAt(schema: z.ZodType, path: readonly PropertyKey[]): string[] {
  if ("unwrap" in schema && typeof schema.unwrap === "function") {
    // An array unwraps to its item, which uses up the path's index.
    return keysAt(schema.unwrap(), schema.type === "array" ? path.slice(1) : path);
  }
  if (schema.type === "union") return keysAt((schema as z.ZodUnion<z.ZodType[]>).options.at(-1) as z.ZodType, path);
  if (schema.type === "record") return keysAt((schema as z.ZodRecord<z.ZodString, z.ZodType>).valueType, path.slice(1));
  const { shape } = schema as z.ZodObject;
  const [key, ...rest] = path;
  return key === undefined ? Object.keys(shape) : keysAt(shape[String(key)], rest);
}
