/** A failure that the user can act on. The message is one line that names the cause and the fix. */
export class CurbError extends Error {
  override name = "CurbError";
}

/** A bad flag, setting or config file, as opposed to a failure while working. */
export class UsageError extends CurbError {
  override name = "UsageError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Node's system error code, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** A failure worded for the model: what went wrong and what to do next. */
export class ToolError extends Error {
  override name = "ToolError";
}
