import { CurbError, codeOf, messageOf } from "../core/errors.js";

export function cannotSave(path: string, error: unknown): CurbError {
  if (error instanceof CurbError) return error;
  const fix = ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "")
    ? "The disk is full: free some space, then go on with --continue"
    : "Make that folder writable, or set CURB_HOME to another";
  return new CurbError(`Cannot save the session in ${path} (${messageOf(error)}). ${fix}.`, { cause: error });
}
