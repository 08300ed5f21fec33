import { inspect } from "node:util";
import { codeOf, ToolError } from "../core/errors.js";

const NO_ACCESS = "The system denies access. Do not retry; tell the user.";
const NO_SPACE = "The disk is full. Do not retry; tell the user.";
const FILE_AS_FOLDER = "Part of that path is a file, not a folder. Use another path.";

const SYSTEM_FAILURES: Readonly<Record<string, string>> = {
  EACCES: NO_ACCESS,
  EPERM: NO_ACCESS,
  EROFS: NO_ACCESS,
  ENOSPC: NO_SPACE,
  EDQUOT: NO_SPACE,
  ENOTDIR: FILE_AS_FOLDER,
  ELOOP: "That path is a loop of links. Use another path.",
  ENAMETOOLONG: "That path is too long. Use a shorter one.",
  E2BIG: "That is too long to pass to a program. Put it in a file with write, and use the file.",
};

/** Whatever a tool threw, in words for the model. */
export function describeFailure(error: unknown): string {
  if (error instanceof ToolError) return error.message;
  const known = SYSTEM_FAILURES[codeOf(error) ?? ""];
  if (known) return known;
  if (error instanceof Error) return `Failed: ${error.message || error.name}`;
  return `Failed: ${typeof error === "string" ? error : inspect(error)}`;
}
