import { jsonText } from "../../../core/json.js";
import type { ModelInfo } from "../../../models/model.js";
import { type AnswerEnding, type AnswerPart, totalTokens } from "../../backend.js";
import type { ApiError } from "../../errors.js";
import { namedEvent, newId, turnFields, type Writer } from "../format.js";
import { anthropicError } from "./error-body.js";

/** Clients expect one, and send it back. A thought is found again by its history, so this proves nothing. */
const SIGNATURE = "Y3VyYg==";
/** A minute of them. An answer that begins sooner gets no block that might stay empty. */
const PINGS_BEFORE_BLOCK = 12;

export class MessagesWriter implements Writer {
  readonly #id = newId("msg");
  /** The blocks that are finished. */
  readonly #content: object[] = [];
  #open: { readonly type: AnswerPart["type"]; text: string } | undefined;
  #pings = 0;

  constructor(
    private readonly model: ModelInfo,
    private readonly promptTokens: number,
    private readonly thought: "shown" | "omitted" | "unasked",
  ) {}

  whole(parts: readonly AnswerPart[], ending: AnswerEnding): object {
    for (const part of parts) this.part(part);
    this.close(ending);
    return { ...this.#message(usageOf(ending)), ...this.#outcome(ending), ...turnFields(ending) };
  }

  open(): string {
    return namedEvent("message_start", {
      message: this.#message({ input_tokens: this.promptTokens, output_tokens: 0 }),
    });
  }

  part({ type, text }: AnswerPart): string {
    if (type === "progress_note" || text === "") return "";
    return this.#add(type, type === "thought" && this.thought === "omitted" ? "" : text);
  }

  /** Claude Code gives up after ten minutes of `ping` events alone, but it counts an empty delta. */
  ping(): string {
    const first = this.thought === "unasked" ? "content" : "thought";
    const type = this.#open?.type ?? (++this.#pings > PINGS_BEFORE_BLOCK ? first : undefined);
    return namedEvent("ping") + (type ? this.#add(type, "") : "");
  }

  close(ending: AnswerEnding): string {
    let events = this.#endBlock();
    for (const { name, args } of ending.calls) {
      const block = { type: "tool_use", id: newId("toolu"), name, input: {} };
      events += this.#event("start", { content_block: block });
      events += this.#event("delta", { delta: { type: "input_json_delta", partial_json: jsonText(args) } });
      events += this.#event("stop");
      this.#content.push({ ...block, input: args });
    }
    const last = { delta: this.#outcome(ending), usage: usageOf(ending), ...turnFields(ending) };
    return events + namedEvent("message_delta", last) + namedEvent("message_stop");
  }

  fail(error: ApiError): string {
    return namedEvent("error", anthropicError(error));
  }

  #add(type: AnswerPart["type"], text: string): string {
    let events = "";
    if (this.#open?.type !== type) {
      events = this.#endBlock();
      events += this.#event("start", { content_block: blockOf(type, "", "") });
      this.#open = { type, text: "" };
    }
    this.#open.text += text;
    const delta = type === "thought" ? { type: "thinking_delta", thinking: text } : { type: "text_delta", text };
    return events + this.#event("delta", { delta });
  }

  #endBlock(): string {
    if (!this.#open) return "";
    const { type, text } = this.#open;
    const signed =
      type === "thought" ? this.#event("delta", { delta: { type: "signature_delta", signature: SIGNATURE } }) : "";
    const events = signed + this.#event("stop");
    this.#content.push(blockOf(type, text, SIGNATURE));
    this.#open = undefined;
    return events;
  }

  #event(phase: "start" | "delta" | "stop", fields: object = {}): string {
    return namedEvent(`content_block_${phase}`, { index: this.#content.length, ...fields });
  }

  #message(usage: object): object {
    const head = { id: this.#id, type: "message", role: "assistant", model: this.model.name };
    return { ...head, content: this.#content, stop_reason: null, stop_sequence: null, usage };
  }

  #outcome({ finishReason, stoppedAt, steps }: AnswerEnding): object {
    const { promptTokens = 0, completionTokens = 0 } = steps.at(-1) ?? {};
    const isFull = promptTokens + completionTokens >= this.model.contextSize;
    const reasons = {
      stop: stoppedAt === undefined ? "end_turn" : "stop_sequence",
      length: isFull ? "model_context_window_exceeded" : "max_tokens",
      tool_calls: "tool_use",
    };
    return { stop_reason: reasons[finishReason], stop_sequence: stoppedAt ?? null };
  }
}

function blockOf(type: AnswerPart["type"], text: string, signature: string): object {
  return type === "thought" ? { type: "thinking", thinking: text, signature } : { type: "text", text };
}

/** Here the input is only what was not cached. */
function usageOf({ steps }: AnswerEnding): object {
  const { promptTokens, cachedTokens, completionTokens, reasoningTokens } = totalTokens(steps);
  return {
    input_tokens: promptTokens - cachedTokens,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: cachedTokens,
    output_tokens: completionTokens,
    output_tokens_details: { thinking_tokens: reasoningTokens },
  };
}
