import type { Agent } from "../../../agent/agent.js";
import { agentFor } from "../../../assembly/create-agent.js";
import { prepareStart, type Start } from "../../../assembly/resume.js";
import type { ConfigSources } from "../../../config/load.js";
import { UsageError } from "../../../core/errors.js";
import type { CurbEvent } from "../../../core/events.js";
import type { Model, ModelInfo } from "../../../models/model.js";
import type { SessionSummary } from "../../../sessions/store.js";
import type { Thinking } from "../../../thinking/setting.js";
import type { Approval, ApprovalRequest } from "../../../tools/permissions.js";
import { openingBlocks, userBlock } from "../text/messages.js";
import type { Approvals } from "./approvals.js";
import { Narrator } from "./narrator.js";
import type { Screen } from "./screen.js";

interface Surroundings {
  readonly model: Model;
  readonly sources: ConfigSources;
  readonly screen: Screen;
  readonly approvals: Approvals;
}

interface Work {
  readonly label: string;
  readonly stop: AbortController;
  ended?: Promise<unknown>;
}

const TURN = "working";
const LISTED_SESSIONS = 20;

/** The agent that the user talks to. It does one thing at a time; the model stays when the session changes. */
export class Conversation {
  agent!: Agent;
  narrator!: Narrator;
  work?: Work;
  #start!: Start;
  #chosenThinking?: Thinking;

  private constructor(private readonly around: Surroundings) {}

  static async open(around: Surroundings, start: Start, signal: AbortSignal): Promise<Conversation> {
    const conversation = new Conversation(around);
    conversation.#adopt(await conversation.#agentFor(start, signal), start);
    return conversation;
  }

  get model(): ModelInfo {
    return this.around.model.info;
  }

  get workspace(): string {
    return this.#start.config.cwd;
  }

  get isEmpty(): boolean {
    return this.agent.transcript.entries.length === 0;
  }

  /** With none chosen, a model may leave the budget to its server. */
  get thinking(): Thinking | "as the server sets" {
    return this.agent.thinking ?? this.model.defaultBudget ?? "as the server sets";
  }

  set thinking(value: Thinking) {
    this.agent.thinking = value;
    this.#chosenThinking = value;
  }

  /** Starts a turn, or joins the one that is running. After any other work, it starts one when that ends. */
  async say(text: string): Promise<void> {
    const { work } = this;
    if (!work) return this.takeTurn(text);
    if (work.label !== TURN || work.stop.signal.aborted) {
      this.around.screen.hint = "Your message is sent when this ends.";
      await work.ended;
      this.around.screen.hint = undefined;
      return this.say(text);
    }
    this.agent.steer(text);
  }

  takeTurn(text?: string): Promise<void> {
    return this.#alone(TURN, (signal) => {
      this.around.screen.forgetFolds();
      // What an interrupted turn left in the queue comes before the new message.
      const early = text === undefined ? [] : this.agent.queued;
      for (const each of text === undefined ? [] : [...early, text]) this.around.screen.print(userBlock(each));
      return this.#follow(this.agent.run(text, { signal }), early.length);
    });
  }

  compact(): Promise<void> {
    return this.#stoppable("compacting", "nothing was compacted", (signal) =>
      this.#follow(this.agent.compact({ signal })),
    );
  }

  undo(): ReturnType<Agent["undo"]> {
    return this.#alone("undoing", () => this.agent.undo());
  }

  /** To a stored session, or to a new one. It is opened first, so that a failure loses nothing. */
  switchTo(resume?: string): Promise<void> {
    return this.#stoppable("opening a session", "you are still in this session", async (signal) => {
      if (resume && this.agent.sessionId.startsWith(resume)) throw new UsageError("You are in that session already.");
      const { sources, screen } = this.around;
      // What the open model was started with, which only a resumed session may have named.
      const { remember } = this.#start;
      const kept = resume ? {} : { overrides: { ...sources.overrides, cwd: this.workspace }, remembered: remember };
      const prepared = await prepareStart({ ...sources, ...kept, warn: (text) => screen.warn(text) }, { resume });
      const start = { ...prepared, remember };
      const agent = await this.#agentFor(start, signal).catch(async (error: unknown) => {
        await start.resumed?.close();
        throw error;
      });
      agent.plan = this.agent.plan;
      if (this.#chosenThinking !== undefined) agent.thinking = this.#chosenThinking;
      await this.#closeSession().finally(() => this.#adopt(agent, start));
    });
  }

  /** This workspace's latest. */
  async otherSessions(): Promise<SessionSummary[]> {
    const found: SessionSummary[] = [];
    for await (const session of this.#start.store.list()) {
      if (session.workspace !== this.workspace || !session.task || session.id === this.agent.sessionId) continue;
      if (found.push(session) === LISTED_SESSIONS) break;
    }
    return found;
  }

  /** Returns whether anything was running. */
  interrupt(): boolean {
    this.work?.stop.abort();
    return this.work !== undefined;
  }

  async close(): Promise<void> {
    while (this.interrupt()) await this.work?.ended;
    await this.#closeSession();
  }

  #agentFor(start: Start, signal: AbortSignal): Promise<Agent> {
    const { model, screen } = this.around;
    const early = new Narrator(screen);
    return agentFor(model, start, {
      ask: (request) => this.#ask(request),
      onSetupEvent: (event) => early.tell(event),
      signal,
    });
  }

  #adopt(agent: Agent, start: Start): void {
    const { screen } = this.around;
    this.agent = agent;
    this.#start = start;
    this.narrator = new Narrator(screen);
    const opening = { model: this.model, workspace: this.workspace, sessionId: agent.sessionId };
    for (const block of openingBlocks(opening, agent.transcript.entries, screen.width)) screen.print(block);
  }

  /** A session in which nothing was said is not kept. */
  async #closeSession(): Promise<void> {
    const { store, resumed } = this.#start;
    await this.agent.close();
    if (this.isEmpty && !resumed) await store.remove(store.pathOf(this.agent.sessionId));
  }

  async #ask(request: ApprovalRequest): Promise<Approval> {
    const { approvals } = this.around;
    if (await approvals.covers(request, this.workspace)) return { allow: true };
    const approval = await approvals.ask(request, this.workspace, this.work?.stop.signal ?? AbortSignal.abort());
    this.narrator.changeShown = request.change !== undefined;
    return approval;
  }

  async #follow(events: AsyncIterable<CurbEvent>, printedMessages: number = 0): Promise<void> {
    for await (const event of events) {
      if (event.type === "user_message" && printedMessages-- > 0) continue;
      this.narrator.tell(event);
    }
  }

  /** For work that throws when it is interrupted. `outcome` says where that leaves the user. */
  #stoppable(label: string, outcome: string, task: (signal: AbortSignal) => Promise<void>): Promise<void> {
    return this.#alone(label, (signal) =>
      task(signal).catch((error: unknown) =>
        signal.aborted ? this.around.screen.warn(`Interrupted: ${outcome}.`) : Promise.reject(error),
      ),
    );
  }

  #alone<Result>(label: string, task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.work) throw new UsageError(`curb is ${this.work.label}: wait for it, or press Esc.`);
    const work: Work = { label, stop: new AbortController() };
    this.work = work;
    const result = task(work.stop.signal).finally(() => {
      this.work = undefined;
      this.around.screen.redraw();
    });
    work.ended = result.catch(() => undefined);
    return result;
  }
}
