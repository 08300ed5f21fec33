import { randomUUID } from "node:crypto";
import { UsageError } from "../core/errors.js";
import type { CurbEvent } from "../core/events.js";
import type { Entry, Preamble, Transcript } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import { parseThinking, type Thinking } from "../thinking/setting.js";
import { listWorkspace } from "../tools/listing.js";
import { replySpec } from "../tools/reply.js";
import type { Toolbox } from "../tools/toolbox.js";
import type { ActionRule } from "./action-rule.js";
import { runTurn } from "./turn.js";
import { SYSTEM_PROMPT, workspacePreface } from "./wording.js";

export interface AgentParts {
  readonly model: Model;
  readonly toolbox: Toolbox;
  readonly workspace: string;
  readonly thinking: Thinking;
  readonly maxSteps: number;
  readonly actionRule: ActionRule;
}

export interface RunOptions {
  /** Aborting ends the turn with the reason `interrupted`. The conversation can go on afterwards. */
  readonly signal?: AbortSignal;
}

/** One conversation with a model about one workspace. */
export class Agent {
  readonly sessionId: string = randomUUID();
  readonly #parts: AgentParts;
  readonly #settings: { thinking: Thinking; maxSteps: number; actionRule: ActionRule };
  readonly #preamble: Preamble;
  readonly #entries: Entry[] = [];
  #running = false;

  constructor(parts: AgentParts) {
    const { thinking, maxSteps, actionRule, toolbox } = parts;
    this.#parts = parts;
    this.#settings = { thinking, maxSteps, actionRule };
    // Swedish dates are YYYY-MM-DD, and unlike toISOString they are in local time.
    const date = new Date().toLocaleDateString("sv");
    this.#preamble = { system: SYSTEM_PROMPT, tools: [...toolbox.specs, replySpec], date };
  }

  get transcript(): Transcript {
    return { preamble: this.#preamble, entries: [...this.#entries] };
  }

  get thinking(): Thinking {
    return this.#settings.thinking;
  }

  /** Applies from the next step, and changes no token that the model has read. */
  set thinking(value: Thinking) {
    this.#settings.thinking = parseThinking(value);
  }

  /** Takes one turn: the user's message, then steps until the model replies. */
  async *run(message: string, { signal = new AbortController().signal }: RunOptions = {}): AsyncGenerator<CurbEvent> {
    if (message.trim() === "") throw new UsageError("The task is empty: say what curb should do.");
    if (this.#running) throw new UsageError("This agent is in the middle of a turn: wait for its turn_finished event.");
    const { model, toolbox, workspace } = this.#parts;
    this.#running = true;
    try {
      const first = this.#entries.length === 0;
      const preface = first ? workspacePreface(await listWorkspace(workspace)) : undefined;
      this.#entries.push({ role: "user", text: message, preface });
      if (first) {
        const { profile, engine, name, contextSize } = model.info;
        yield { type: "session_started", sessionId: this.sessionId, profile, engine, model: name, contextSize };
      }
      yield* runTurn({
        model,
        toolbox,
        preamble: this.#preamble,
        entries: this.#entries,
        settings: this.#settings,
        signal,
      });
    } finally {
      this.#running = false;
    }
  }

  /** Frees the model. */
  dispose(): Promise<void> {
    return this.#parts.model.dispose();
  }
}
