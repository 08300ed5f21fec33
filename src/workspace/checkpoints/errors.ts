import { codeOf, messageOf } from "../../core/errors.js";

/** Why a file could not be saved or restored, as a clause. */
export function causeOf(error: unknown): string {
  const isFull = ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "");
  return isFull ? "the disk is full" : messageOf(error).replace(/\.$/, "");
}
