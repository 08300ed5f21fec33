import { randomUUID } from "node:crypto";
import type { ToolCall } from "../../core/calls.js";
import { jsonText } from "../../core/json.js";
import type { Ending, Part, Tokens } from "../backend.js";
import type { ChatRequest } from "../request.js";

/** One answer in OpenAI's shapes, whole or as server-sent events. */
export class Completion {
  readonly #head: object;

  constructor(
    private readonly request: ChatRequest,
    model: string,
  ) {
    this.#head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model };
  }

  whole(parts: readonly Part[], { finishReason, calls, steps, sessionId }: Ending): object {
    const texts = (type: Part["type"]): string[] => parts.filter((part) => part.type === type).map(({ text }) => text);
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
      usage: usageOf(steps),
      session_id: sessionId,
      progress_notes: this.request.progress_notes ? texts("progress_note") : undefined,
    };
  }

  firstEvent(): string {
    return this.#delta({ role: "assistant", content: "" });
  }

  event(part: Part): string {
    if (part.type !== "progress_note") {
      return this.#delta(part.type === "thought" ? { reasoning_content: part.text } : { content: part.text });
    }
    // Still a chunk, since the official clients ignore an event's name.
    return this.request.progress_notes ? `event: progress_note\n${this.#chunk({ choices: [], ...part })}` : "";
  }

  lastEvents({ finishReason, calls, steps, sessionId }: Ending): string {
    return [
      ...calls.map((call, index) => this.#delta({ tool_calls: [{ index, ...wireCall(call) }] })),
      this.#chunk({ choices: [{ index: 0, delta: {}, finish_reason: finishReason }], session_id: sessionId }),
      this.request.stream_options?.include_usage ? this.#chunk({ choices: [], usage: usageOf(steps) }) : "",
      "data: [DONE]\n\n",
    ].join("");
  }

  #delta(delta: object): string {
    return this.#chunk({ choices: [{ index: 0, delta, finish_reason: null }] });
  }

  #chunk(fields: object): string {
    return dataEvent({ ...this.#head, object: "chat.completion.chunk", ...fields });
  }
}

export function dataEvent(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

function wireCall({ name, args }: ToolCall): object {
  const id = `call_${randomUUID().replaceAll("-", "")}`;
  return { id, type: "function", function: { name, arguments: jsonText(args) } };
}

/** The first step's prompt, and every step's output. Clients take the total for the context in use. */
function usageOf(steps: readonly Tokens[]): object {
  const { promptTokens = 0, cachedTokens = 0 } = steps[0] ?? {};
  const sum = (key: keyof Tokens): number => steps.reduce((total, step) => total + step[key], 0);
  return {
    prompt_tokens: promptTokens,
    completion_tokens: sum("completionTokens"),
    total_tokens: promptTokens + sum("completionTokens"),
    prompt_tokens_details: { cached_tokens: cachedTokens },
    completion_tokens_details: { reasoning_tokens: sum("reasoningTokens") },
  };
}
