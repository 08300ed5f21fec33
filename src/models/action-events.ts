import { randomBytes } from "node:crypto";
import type { ToolCall } from "../core/calls.js";
import type { CallDeltaEvent, ProseDeltaEvent } from "../core/events.js";
import { spacedJson } from "../core/json.js";
import type { ParsedAction } from "../profiles/parse-action.js";
import type { StepResult } from "./model.js";

type ActionEvent = ProseDeltaEvent | CallDeltaEvent;

/** An action is read again only once it has grown by this share, which keeps the work linear in its length. */
const GROWTH = 1 / 256;

interface OpenCall {
  readonly id: string;
  readonly tool: string;
  /** How much of each argument has been told. */
  readonly told: Map<string, number>;
  finished: boolean;
}

export function newCallId(): string {
  return `call_${randomBytes(12).toString("hex")}`;
}

/** Turns views of a growing action into typed events, whatever the model's call format. */
export class ActionEvents {
  readonly #calls: OpenCall[] = [];
  #proseTold = 0;
  #chars = 0;
  #nextLookAt = 0;

  constructor(private readonly step: number) {}

  /** `view` gives what is sure of the action so far, or nothing where it can't be read at this point. */
  *grew(text: string, view: () => ParsedAction | undefined): Generator<ActionEvent> {
    this.#chars += text.length;
    if (this.#chars < this.#nextLookAt) return;
    this.#nextLookAt = this.#chars * (1 + GROWTH);
    const action = view();
    if (action) yield* this.#tell(action, action.calls.length - 1);
  }

  /** Tells the rest. `whole` is the step's action, or after a fault the prose that it had written. */
  *ended(whole: ParsedAction): Generator<ActionEvent, Pick<StepResult, "callIds">> {
    yield* this.#tell(whole, whole.calls.length);
    return { callIds: this.#calls.slice(0, whole.calls.length).map(({ id }) => id) };
  }

  *#tell({ prose, calls }: ParsedAction, finishedCalls: number): Generator<ActionEvent> {
    if (prose.length > this.#proseTold) {
      yield { type: "prose_delta", step: this.step, text: prose.slice(this.#proseTold) };
      this.#proseTold = prose.length;
    }
    for (const [index, call] of calls.entries()) yield* this.#tellCall(index, call, index < finishedCalls);
  }

  *#tellCall(index: number, { name, args }: ToolCall, finished: boolean): Generator<CallDeltaEvent> {
    const known = this.#calls[index];
    if (known?.finished) return;
    const call = known ?? { id: newCallId(), tool: name, told: new Map<string, number>(), finished };
    this.#calls[index] = call;
    const head = { type: "call_delta", step: this.step, id: call.id, tool: call.tool } as const;
    if (!known) yield { ...head, phase: "started", text: "" };
    for (const [argument, value] of Object.entries(args)) {
      // Until the call ends, a number or a list may be only the start of one.
      const text = typeof value === "string" ? value : finished ? spacedJson(value) : "";
      const told = call.told.get(argument) ?? 0;
      if (text.length <= told) continue;
      call.told.set(argument, text.length);
      yield { ...head, phase: "argument", argument, text: text.slice(told) };
    }
    call.finished = finished;
    if (finished) yield { ...head, phase: "finished", text: "" };
  }
}
