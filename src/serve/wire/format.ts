import { randomUUID } from "node:crypto";
import { jsonText } from "../../core/json.js";
import type { ModelInfo } from "../../models/model.js";
import type { AnswerEnding, AnswerPart } from "../backend.js";
import type { ApiError } from "../errors.js";
import type { ServeRequest } from "../request.js";

/** One way to spell requests, answers and errors. */
export interface Format {
  read(body: Record<string, unknown>): Exchange;
  readonly errorBody: (error: ApiError) => object;
  /** Whether its clients recognise an overflow only as an event of the stream. */
  readonly streamsOverflow?: boolean;
}

export interface Exchange {
  readonly request: ServeRequest;
  readonly stream: boolean;
  /** It names an agent's session, which asks the same twice only when it has given up waiting. */
  readonly isSession: boolean;
  readonly writer: (model: ModelInfo, promptTokens: number) => Writer;
}

/** Spells one answer, either `whole` or as server-sent events from `open` to `close` or `fail`. */
export interface Writer {
  whole(parts: readonly AnswerPart[], ending: AnswerEnding): object;
  open(): string;
  part(part: AnswerPart): string;
  /** An event that this format's clients count as activity. */
  ping(): string;
  close(ending: AnswerEnding): string;
  fail(error: ApiError): string;
}

export function dataEvent(data: object): string {
  return `data: ${jsonText(data)}\n\n`;
}

export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\n${dataEvent({ type, ...fields })}`;
}

export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}

/** What an agent's turn adds to an answer, in every format. */
export function turnFields({ sessionId, checkPassed, verdict }: AnswerEnding): object {
  return { session_id: sessionId, check_passed: checkPassed, verdict };
}

export function openAiError({ status, code, message, param }: ApiError): { readonly error: object } {
  const type = status >= 500 ? "server_error" : status === 429 ? "rate_limit_error" : "invalid_request_error";
  return { error: { message, type, param, code } };
}
