import type { ToolCall } from "../../core/calls.js";
import { isRecord, parseJson } from "../../core/json.js";
import type { Action } from "../../profiles/step-grammar.js";
import type { Split } from "../../profiles/thought-splitter.js";
import type { Fault } from "../model.js";
import { RepetitionWatch } from "../repetition.js";
import type { ChatChunk } from "./endpoints.js";

export interface ChatOutcome {
  readonly prose: string;
  readonly calls: readonly ToolCall[];
  readonly fault?: Fault;
}

/** How a call starts in the text of an action. The server keeps the model's own spelling to itself. */
function callOpening(tool: string): string {
  return `\n${tool} `;
}

/** What one streamed completion has held so far. */
export class ChatOutput {
  reasoning = "";
  thoughtTokens = 0;
  actionTokens = 0;
  completionTokens = 0;
  cachedTokens = 0;
  promptTokens: number | undefined;
  fault: Fault | undefined;
  #prose = "";
  readonly #calls = new Map<number, { name: string; json: string }>();
  readonly #repetition = new RepetitionWatch();

  constructor(private readonly action: Action) {}

  push({ choices: [choice], timings, usage, error }: ChatChunk): Split {
    const [reasoning, content] = [choice?.delta.reasoning_content ?? "", choice?.delta.content ?? ""];
    // A form's grammar admits no thought, but where the template opens one regardless, the server takes it for that.
    const thought = this.action.form ? "" : reasoning;
    let action = this.action.form ? reasoning + content : content;
    this.reasoning += thought;
    this.#prose += action;
    for (const { index, function: part = { name: "", arguments: "" } } of choice?.delta.tool_calls ?? []) {
      const { name, json } = this.#calls.get(index) ?? { name: "", json: "" };
      this.#calls.set(index, { name: part.name || name, json: json + part.arguments });
      action += (part.name && callOpening(part.name)) + part.arguments;
    }
    if (timings) {
      // Tokens that the server's parser held back count for the text that they then came out as.
      const added = timings.predicted_n - this.completionTokens;
      if (thought) this.thoughtTokens += added;
      else if (action) this.actionTokens += added;
      this.completionTokens = timings.predicted_n;
      this.cachedTokens = timings.cache_n;
    }
    this.promptTokens = usage?.prompt_tokens ?? this.promptTokens;

    // Whatever the arguments look like: the server closes the strings and braces of a call that was cut.
    if (choice?.finish_reason === "length") this.fault = { kind: "truncated" };
    else if (error) this.fault = { kind: "malformed", detail: "it is not in the format of your tools" };
    else if (this.#repetition.push(action, this.#calls.size === 0 && !this.action.json && !this.action.form))
      this.fault ??= { kind: "repetition" };
    return { thought, action };
  }

  get beganCall(): boolean {
    return this.#calls.size > 0;
  }

  /** What is sure of the action so far. Arguments can be read at their end, or amid a string. */
  peek(): ChatOutcome {
    const calls = [...this.#calls.values()].map(({ name, json }) => {
      const args = parseJson(json) ?? parseJson(`${json}"}`);
      return { name, args: isRecord(args) ? args : {} };
    });
    return { prose: this.#prose.trim(), calls };
  }

  /** The whole action, or none of it. */
  finish(): ChatOutcome {
    const { tools, prose: allowsProse, maxCalls = Infinity } = this.action;
    const without = (fault: Fault): ChatOutcome => ({ prose: "", calls: [], fault });
    const malformed = (detail: string): ChatOutcome => without({ kind: "malformed", detail });
    if (this.fault) return without(this.fault);
    if (this.#calls.size > maxCalls) return malformed(`a step may make ${maxCalls} at most`);
    const calls: ToolCall[] = [];
    for (const { name, json } of this.#calls.values()) {
      if (!tools.some((tool) => tool.name === name)) return malformed(`${JSON.stringify(name)} cannot be called now`);
      const args = parseJson(json);
      if (!isRecord(args)) return malformed(`the arguments of ${name} are not a whole JSON object`);
      calls.push({ name, args });
    }
    const prose = this.#prose.trim();
    return calls.length > 0 || (allowsProse && prose) ? { prose, calls } : malformed("expected a call");
  }
}
