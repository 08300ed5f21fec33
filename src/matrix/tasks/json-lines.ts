import type { z } from "zod";
import { UsageError } from "../../core/errors.js";
import { parseChecked, readText } from "../json-file.js";

/** The rows of a set's file, which has a line a task. `fix` ends the message of a failure. */
export function readRows<Row>(path: string, schema: z.ZodType<Row>, fix: string): Row[] {
  const rows = readText(path)
    .split("\n")
    .flatMap((line, index) => (line.trim() ? [parseChecked(line, `line ${index + 1} of ${path}`, schema, fix)] : []));
  if (rows.length === 0) throw new UsageError(`${path} is empty: ${fix}.`);
  return rows;
}
