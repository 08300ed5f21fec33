import type { FuncKeywordDefinition } from "ajv";
import { digitsOf } from "../../core/digits.js";
import { isRecord } from "../../core/json.js";
import { compareText } from "../../core/text.js";

/** Ajv's own compares doubles, to which two long ids that differ in their last digit are the same. */
export const UNIQUE_ITEMS: FuncKeywordDefinition = {
  keyword: "uniqueItems",
  type: "array",
  errors: false,
  error: { message: "must NOT have duplicate items" },
  validate: (wanted: boolean, items: unknown[]) =>
    !wanted || new Set(items.map((item, index) => identityOf(item, items, index))).size === items.length,
};

function identityOf(value: unknown, holder: object, key: string | number): string {
  if (Array.isArray(value)) return `[${value.map((item, index) => identityOf(item, value, index))}]`;
  if (isRecord(value)) {
    const keys = Object.keys(value).sort(compareText);
    return `{${keys.map((name) => `${JSON.stringify(name)}:${identityOf(value[name], value, name)}`)}}`;
  }
  const rounded = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (rounded && digitsOf(holder, key)) || JSON.stringify(value);
}
