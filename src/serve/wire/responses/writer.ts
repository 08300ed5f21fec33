import type { ToolCall } from "../../../core/calls.js";
import { jsonText } from "../../../core/json.js";
import { type AnswerEnding, type AnswerPart, totalTokens } from "../../backend.js";
import type { ApiError } from "../../errors.js";
import { namedEvent, newId, openAiError, turnFields, type Writer } from "../format.js";
import type { ResponsesTools } from "./tools.js";

/** How one kind of streamed text is spelled: its item, the list in that, and the events of a part and of its text. */
interface TextKind {
  readonly idPrefix: string;
  readonly item: object;
  readonly list: "content" | "summary";
  readonly part: object;
  readonly partEvent: string;
  readonly textEvent: string;
  readonly textFields?: object;
}

const MESSAGE: TextKind = {
  idPrefix: "msg",
  item: { type: "message", role: "assistant" },
  list: "content",
  part: { type: "output_text", annotations: [], logprobs: [] },
  partEvent: "content_part",
  textEvent: "output_text",
  textFields: { logprobs: [] },
};
const THOUGHT: TextKind = {
  idPrefix: "rs",
  item: { type: "reasoning", summary: [] },
  list: "content",
  part: { type: "reasoning_text" },
  partEvent: "content_part",
  textEvent: "reasoning_text",
};
const SUMMARY: TextKind = {
  ...THOUGHT,
  list: "summary",
  part: { type: "summary_text" },
  partEvent: "reasoning_summary_part",
  textEvent: "reasoning_summary_text",
};

/** The request's fields that a response repeats, and their defaults. */
const ECHOED = {
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  reasoning: null,
  temperature: null,
  text: { format: { type: "text" } },
  tool_choice: "auto",
  tools: [],
  top_p: null,
};

interface OpenText {
  readonly kind: TextKind;
  readonly id: string;
  text: string;
}

export class ResponsesWriter implements Writer {
  readonly #head: object;
  /** The items that are finished. */
  readonly #output: object[] = [];
  #open: OpenText | undefined;
  #sequence = 0;

  constructor(
    model: string,
    body: Record<string, unknown>,
    private readonly tools: ResponsesTools,
    /** Whether the thought goes where a summary of it was asked for. */
    private readonly asSummary: boolean,
  ) {
    const echoed = Object.entries(ECHOED).map(([name, fallback]) => [name, body[name] ?? fallback]);
    const head = { id: newId("resp"), object: "response", created_at: Math.floor(Date.now() / 1000), model };
    this.#head = {
      ...head,
      store: false,
      error: null,
      incomplete_details: null,
      usage: null,
      ...Object.fromEntries(echoed),
    };
  }

  whole(parts: readonly AnswerPart[], ending: AnswerEnding): object {
    for (const part of parts) this.part(part);
    this.close(ending);
    return this.#finished(ending);
  }

  open(): string {
    return this.#event("created", { response: this.#response("in_progress") }) + this.ping();
  }

  part({ type, text }: AnswerPart): string {
    if (type === "progress_note" || text === "") return "";
    const kind = type === "content" ? MESSAGE : this.asSummary ? SUMMARY : THOUGHT;
    let events = "";
    if (this.#open?.kind !== kind) {
      events = this.#endText("completed");
      this.#open = { kind, id: newId(kind.idPrefix), text: "" };
      events += this.#itemEvent("added", { ...textItem(this.#open, "in_progress"), [kind.list]: [] });
      events += this.#textEvent(this.#open, `${kind.partEvent}.added`, { part: { ...kind.part, text: "" } });
    }
    this.#open.text += text;
    return events + this.#textEvent(this.#open, `${kind.textEvent}.delta`, { delta: text, ...kind.textFields });
  }

  /** Codex counts only events, and no comments. The official client takes this one for the answer so far. */
  ping(): string {
    return this.#event("in_progress", { response: this.#response("in_progress") });
  }

  close(ending: AnswerEnding): string {
    const status = statusOf(ending);
    const events = this.#endText(status) + ending.calls.map((call) => this.#call(call)).join("");
    return events + this.#event(status, { response: this.#finished(ending) });
  }

  /** The official client throws on the first event, and Codex reads the second. */
  fail(error: ApiError): string {
    const { code, message, param } = error;
    const thrown = namedEvent("error", {
      code,
      message,
      param,
      ...openAiError(error),
      sequence_number: this.#sequence++,
    });
    return thrown + this.#event("failed", { response: { ...this.#response("failed"), error: { code, message } } });
  }

  #endText(status: string): string {
    const open = this.#open;
    if (!open) return "";
    const { kind, text } = open;
    this.#open = undefined;
    return (
      this.#textEvent(open, `${kind.textEvent}.done`, { text, ...kind.textFields }) +
      this.#textEvent(open, `${kind.partEvent}.done`, { part: { ...kind.part, text } }) +
      this.#endItem(textItem(open, status))
    );
  }

  #call({ name: modelName, args }: ToolCall): string {
    const { name, namespace, isCustom } = this.tools.clientTool(modelName);
    const [type, idPrefix, field, value] = isCustom
      ? (["custom_tool_call", "ctc", "input", args.input] as const)
      : (["function_call", "fc", "arguments", jsonText(args)] as const);
    const item = { type, id: newId(idPrefix), call_id: newId("call"), name, namespace };
    const place = { item_id: item.id, output_index: this.#output.length };
    return (
      this.#itemEvent("added", { ...item, [field]: "", status: "in_progress" }) +
      this.#event(`${type}_${field}.delta`, { ...place, delta: value }) +
      this.#event(`${type}_${field}.done`, { ...place, name, [field]: value }) +
      this.#endItem({ ...item, [field]: value, status: "completed" })
    );
  }

  #endItem(item: object): string {
    const event = this.#itemEvent("done", item);
    this.#output.push(item);
    return event;
  }

  #itemEvent(phase: "added" | "done", item: object): string {
    return this.#event(`output_item.${phase}`, { output_index: this.#output.length, item });
  }

  #textEvent({ id, kind }: OpenText, name: string, fields: object): string {
    return this.#event(name, { item_id: id, output_index: this.#output.length, [`${kind.list}_index`]: 0, ...fields });
  }

  #event(name: string, fields: object): string {
    return namedEvent(`response.${name}`, { ...fields, sequence_number: this.#sequence++ });
  }

  #response(status: string): object {
    const output = this.#open ? [...this.#output, textItem(this.#open, "in_progress")] : this.#output;
    return { ...this.#head, status, output };
  }

  #finished(ending: AnswerEnding): object {
    const { promptTokens, cachedTokens, completionTokens, reasoningTokens } = totalTokens(ending.steps);
    const usage = {
      input_tokens: promptTokens,
      input_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: 0 },
      output_tokens: completionTokens,
      output_tokens_details: { reasoning_tokens: reasoningTokens },
      total_tokens: promptTokens + completionTokens,
    };
    const details = ending.finishReason === "length" ? { reason: "max_output_tokens" } : null;
    return { ...this.#response(statusOf(ending)), incomplete_details: details, usage, ...turnFields(ending) };
  }
}

function textItem({ kind, id, text }: OpenText, status: string): object {
  return { ...kind.item, id, status, [kind.list]: [{ ...kind.part, text }] };
}

function statusOf({ finishReason }: AnswerEnding): string {
  return finishReason === "length" ? "incomplete" : "completed";
}
