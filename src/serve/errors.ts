import type { ContentfulStatusCode } from "hono/utils/http-status";
import { CurbError, messageOf } from "../core/errors.js";

/** A failure for a client. Each wire format gives it a shape. */
export class ApiError extends CurbError {
  override name = "ApiError";

  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
  ) {
    super(message);
  }
}

/** OpenAI's clients know this code and these words, and compact. */
export class OverflowError extends ApiError {
  constructor(
    readonly tokens: number,
    readonly limit: number,
    contextSize: number,
  ) {
    super(
      400,
      "context_length_exceeded",
      `This model's maximum context length is ${contextSize} tokens, but the messages have ${tokens} tokens, and an answer needs ${contextSize - limit}. Reduce the length of the messages, or restart curb with a larger --context.`,
      "messages",
    );
  }
}

export function invalid(param: string | null, message: string): ApiError {
  return new ApiError(400, "invalid_value", message, param);
}

export function unsupported(param: string, message: string): ApiError {
  return new ApiError(400, "unsupported_value", message, param);
}

export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof CurbError) return new ApiError(502, "model_failed", error.message);
  return new ApiError(500, "internal_error", `curb failed: ${messageOf(error)}`);
}
