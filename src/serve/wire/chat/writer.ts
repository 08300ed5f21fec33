import { randomUUID } from "node:crypto";
import type { ToolCall } from "../../../core/calls.js";
import { jsonText } from "../../../core/json.js";
import { type AnswerEnding, type AnswerPart, totalTokens } from "../../backend.js";
import type { ApiError } from "../../errors.js";
import { dataEvent, newId, openAiError, turnFields, type Writer } from "../format.js";

export class ChatWriter implements Writer {
  readonly #head: object;

  constructor(
    model: string,
    private readonly options: { readonly withNotes: boolean; readonly withUsage: boolean },
  ) {
    this.#head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model };
  }

  whole(parts: readonly AnswerPart[], ending: AnswerEnding): object {
    const { finishReason, calls } = ending;
    const texts = (type: AnswerPart["type"]): string[] =>
      parts.filter((part) => part.type === type).map(({ text }) => text);
    const message = {
      role: "assistant",
      content: texts("content").join("") || (calls.length > 0 ? null : ""),
      reasoning_content: texts("thought").join("") || undefined,
      tool_calls: calls.length > 0 ? calls.map(wireCall) : undefined,
      refusal: null,
    };
    return {
      ...this.#head,
      object: "chat.completion",
      choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason }],
      usage: usageOf(ending),
      ...turnFields(ending),
      progress_notes: this.options.withNotes ? texts("progress_note") : undefined,
    };
  }

  open(): string {
    return this.#delta({ role: "assistant", content: "" });
  }

  part(part: AnswerPart): string {
    if (part.type !== "progress_note") {
      return this.#delta(part.type === "thought" ? { reasoning_content: part.text } : { content: part.text });
    }
    // Still a chunk, since the official clients ignore an event's name.
    return this.options.withNotes ? `event: progress_note\n${this.#chunk({ choices: [], ...part })}` : "";
  }

  /** A program that times the chunks of the official client never sees the comment. */
  ping(): string {
    return `: ping\n\n${this.#delta({})}`;
  }

  close(ending: AnswerEnding): string {
    return [
      ...ending.calls.map((call, index) => this.#delta({ tool_calls: [{ index, ...wireCall(call) }] })),
      this.#chunk({ choices: [{ index: 0, delta: {}, finish_reason: ending.finishReason }], ...turnFields(ending) }),
      this.options.withUsage ? this.#chunk({ choices: [], usage: usageOf(ending) }) : "",
      "data: [DONE]\n\n",
    ].join("");
  }

  fail(error: ApiError): string {
    return dataEvent(openAiError(error));
  }

  #delta(delta: object): string {
    return this.#chunk({ choices: [{ index: 0, delta, finish_reason: null }] });
  }

  #chunk(fields: object): string {
    return dataEvent({ ...this.#head, object: "chat.completion.chunk", ...fields });
  }
}

function wireCall({ name, args }: ToolCall): object {
  return { id: newId("call"), type: "function", function: { name, arguments: jsonText(args) } };
}

function usageOf({ steps }: AnswerEnding): object {
  const { promptTokens, cachedTokens, completionTokens, reasoningTokens } = totalTokens(steps);
  return {
    prompt_tokens: promptTokens,
    completion_tokens: completionTokens,
    total_tokens: promptTokens + completionTokens,
    prompt_tokens_details: { cached_tokens: cachedTokens },
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
  };
}
