import { type ApiError, OverflowError } from "../../errors.js";

const TYPES: Readonly<Record<number, string>> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  503: "overloaded_error",
};

export function anthropicError(error: ApiError): object {
  // Claude Code compacts on exactly these words, and reads from them how much has to go.
  const message =
    error instanceof OverflowError
      ? `prompt is too long: ${error.tokens} tokens > ${error.limit} maximum`
      : error.message;
  return { type: "error", error: { type: TYPES[error.status] ?? "api_error", message } };
}
