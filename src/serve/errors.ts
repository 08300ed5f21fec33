import type { ContentfulStatusCode } from "hono/utils/http-status";
import { CurbError, messageOf } from "../core/errors.js";

/** A failure as an OpenAI client expects it. */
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

  get body(): object {
    const { status, code, message, param } = this;
    const type = status >= 500 ? "server_error" : status === 429 ? "rate_limit_error" : "invalid_request_error";
    return { error: { message, type, param, code } };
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
