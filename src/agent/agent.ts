import { join } from "node:path";
import type { ToolSpec } from "../core/calls.js";
import { CurbError, UsageError } from "../core/errors.js";
import type { CurbEvent } from "../core/events.js";
import type { Transcript, UserEntry } from "../core/transcript.js";
import type { Model } from "../models/model.js";
import type { Session } from "../sessions/session.js";
import { parseThinking, type Thinking } from "../thinking/setting.js";
import { listWorkspace } from "../tools/listing.js";
import { replySpec } from "../tools/reply.js";
import { Toolbox, type ToolboxOptions } from "../tools/toolbox.js";
import { EventQueue } from "./event-queue.js";
import { type Assignment, delegateTool } from "./subagents/delegate.js";
import { runChild } from "./subagents/run-child.js";
import type { AgentType } from "./subagents/types.js";
import { runTurn } from "./turn.js";
import type { TurnSettings } from "./turn-context.js";
import { workspacePreface } from "./wording.js";

export interface AgentParts {
  readonly model: Model;
  /** Where the session's files go, which the tools must know before a new session can list them in its header. */
  readonly sessionFolder: string;
  /** A stored session, or a new one that freezes these tools. */
  readonly openSession: (tools: readonly ToolSpec[]) => Promise<Session>;
  readonly toolbox: ToolboxOptions;
  readonly settings: TurnSettings;
  readonly subagentThinking: Thinking;
  readonly agentTypes: Readonly<Record<string, AgentType>>;
}

export interface RunOptions {
  /** Aborting ends the turn with the reason `interrupted`. The conversation can go on afterwards. */
  readonly signal?: AbortSignal;
}

/** One conversation with a model about one workspace, kept in a session. */
export class Agent {
  readonly #parts: AgentParts;
  readonly #settings: { -readonly [Key in keyof TurnSettings]: TurnSettings[Key] };
  readonly #toolboxOptions: ToolboxOptions;
  readonly #toolbox: Toolbox;
  readonly #sideEvents = new EventQueue();
  readonly #children = new Set<Promise<string>>();
  readonly #disposal = new AbortController();
  #session!: Session;
  #tools: readonly ToolSpec[] = [];
  #announced = false;
  #running = false;

  private constructor(parts: AgentParts) {
    const { tools } = parts.toolbox;
    const delegate = delegateTool(parts.agentTypes, tools, (assignment, signal) => this.#delegate(assignment, signal));
    this.#parts = parts;
    this.#settings = { ...parts.settings };
    this.#toolboxOptions = { ...parts.toolbox, outputDir: join(parts.sessionFolder, "output") };
    this.#toolbox = new Toolbox({ ...this.#toolboxOptions, tools: [...tools, delegate] });
  }

  static async open(parts: AgentParts): Promise<Agent> {
    const agent = new Agent(parts);
    const available = [...agent.#toolbox.specs, replySpec];
    agent.#session = await parts.openSession(available);
    // A resumed prompt is frozen: a tool that has gone since leaves the grammar, and a new one is not offered.
    const listed = new Set(agent.#session.header.preamble.tools.map(({ name }) => name));
    agent.#tools = available.filter(({ name }) => listed.has(name));
    return agent;
  }

  get sessionId(): string {
    return this.#session.header.id;
  }

  get transcript(): Transcript {
    return { preamble: this.#session.header.preamble, entries: this.#session.journal.entries };
  }

  /** Undefined until one is chosen. */
  get thinking(): Thinking | undefined {
    return this.#settings.thinking;
  }

  /** Applies from the next step, and changes no token that the model has read. */
  set thinking(value: Thinking) {
    this.#settings.thinking = parseThinking(value);
  }

  /** Takes one turn: the user's message, then steps until the model replies. With none, goes on with an unfinished turn. */
  async *run(message?: string, { signal }: RunOptions = {}): AsyncGenerator<CurbEvent> {
    if (this.#disposal.signal.aborted)
      throw new UsageError("This agent is disposed of: resume its session with a new one.");
    if (this.#running) throw new UsageError("This agent is in the middle of a turn: wait for its turn_finished event.");
    requireWork(message, this.#session);
    const { model } = this.#parts;
    const { journal, header } = this.#session;
    // Also stops what is still running when the consumer leaves the stream early.
    const turn = new AbortController();
    const turnSignal = AbortSignal.any([turn.signal, this.#disposal.signal, ...(signal ? [signal] : [])]);
    this.#running = true;
    try {
      if (message !== undefined) await this.#addMessage(message, turnSignal);
      if (!this.#announced) {
        this.#announced = true;
        const { profile, engine, name, contextSize } = model.info;
        yield { type: "session_started", sessionId: header.id, profile, engine, model: name, contextSize };
      }
      yield* runTurn({
        model,
        preamble: header.preamble,
        journal,
        toolbox: this.#toolbox,
        tools: this.#tools,
        sideEvents: this.#sideEvents,
        settings: this.#settings,
        signal: turnSignal,
      });
    } finally {
      turn.abort();
      await Promise.allSettled(this.#children);
      this.#sideEvents.clear();
      this.#running = false;
    }
  }

  /** Interrupts a running turn, flushes and unlocks the session, and frees the model. */
  async dispose(): Promise<void> {
    this.#disposal.abort();
    await this.#session.close();
    await this.#parts.model.dispose();
  }

  async #addMessage(text: string, signal: AbortSignal): Promise<void> {
    const { journal } = this.#session;
    const first = journal.entries.length === 0;
    const preface = first ? workspacePreface(await listWorkspace(this.#toolboxOptions.workspace)) : undefined;
    const entry = { role: "user", text, preface } as const;
    await this.#requireRoom(entry, signal);
    journal.append({ type: "entry", entry });
    await journal.synced();
  }

  /** No compaction drops a user's message, so one that can't fit would end the session for good. */
  async #requireRoom(entry: UserEntry, signal: AbortSignal): Promise<void> {
    const { model } = this.#parts;
    const { contextSize } = model.info;
    if (Buffer.byteLength(entry.text) < contextSize / 8) return;
    const entries = [...this.transcript.entries.filter(({ role }) => role === "user"), entry];
    const tokens = await model.measure({ ...this.transcript, entries }, signal);
    if (tokens + this.#settings.expectedOutput <= contextSize) return;
    throw new CurbError(
      `That message makes a prompt of ${tokens} tokens, too long for a context of ${contextSize}. Put the text in a file and name that, or raise --context.`,
    );
  }

  #delegate(assignment: Assignment, signal: AbortSignal): Promise<string> {
    const { model, subagentThinking: thinking } = this.#parts;
    const emit = (event: CurbEvent): void => this.#sideEvents.push(event);
    const settings = { ...this.#settings, thinking };
    const child = runChild(
      assignment,
      { model, session: this.#session, toolbox: this.#toolboxOptions, settings, emit },
      signal,
    );
    this.#children.add(child);
    return child.finally(() => this.#children.delete(child));
  }
}

/** Refuses a run that would have nothing to do. */
export function requireWork(message: string | undefined, session: Session | undefined): void {
  if (message?.trim()) return;
  const last = session?.journal.entries.at(-1);
  if (message !== undefined || !last)
    throw new UsageError('The task is empty: say what to do, as in "explain main.py".');
  if (last.role === "assistant" && (last.prose || last.calls.length > 0))
    throw new UsageError("That session's last turn is finished: say what to do next.");
}
