import type { Agent } from "../../../agent/agent.js";
import { agentFor } from "../../../assembly/create-agent.js";
import { findWeights, openModel } from "../../../assembly/open-model.js";
import { prepareStart, type Start } from "../../../assembly/resume.js";
import { skillsFor } from "../../../assembly/skills.js";
import type { Skill } from "../../../coding/skills/skill-file.js";
import type { ConfigSources } from "../../../config/load.js";
import type { Config } from "../../../config/schema.js";
import { messageOf, UsageError } from "../../../core/errors.js";
import type { SetupEvent } from "../../../core/progress.js";
import type { Model, ModelInfo } from "../../../models/model.js";
import { restateModel } from "../../../sessions/rewrite.js";
import { Session } from "../../../sessions/session.js";
import type { SessionSummary } from "../../../sessions/store.js";
import type { Thinking } from "../../../thinking/setting.js";
import { Previews } from "../../previews.js";
import { openingBlocks } from "../text/messages.js";
import type { Approvals } from "./approvals.js";
import { Narrator } from "./narrator.js";
import type { Screen } from "./screen.js";

const LISTED_SESSIONS = 20;

interface Opened {
  readonly agent: Agent;
  readonly start: Start;
  readonly narrator: Narrator;
  readonly skills: readonly Skill[];
}

/** The model and the agent that the user talks to. Either can be replaced while the other stays. */
export class OpenSession {
  /** The check of the next turn. */
  check?: string;
  /** What the model was opened with. A session that is resumed onto it may remember another. */
  modelConfig!: Config;
  #opened!: Opened;
  #chosenThinking?: Thinking;
  #wasRewound = false;

  /** It takes over the model, and frees it in `close`. */
  constructor(
    private loaded: Model,
    public sources: ConfigSources,
    private readonly screen: Screen,
    private readonly approvals: Approvals,
  ) {}

  async begin(start: Start, signal: AbortSignal): Promise<void> {
    this.check = start.config.check;
    this.modelConfig = start.config;
    this.#opened = await this.#open(start, signal).catch(async (error: unknown) => {
      await this.loaded.dispose();
      throw error;
    });
    this.#printOpening();
  }

  get agent(): Agent {
    return this.#opened.agent;
  }

  get start(): Start {
    return this.#opened.start;
  }

  get narrator(): Narrator {
    return this.#opened.narrator;
  }

  /** As they were when it opened. */
  get skills(): readonly Skill[] {
    return this.#opened.skills;
  }

  get model(): ModelInfo {
    return this.loaded.info;
  }

  get workspace(): string {
    return this.start.config.cwd;
  }

  get path(): string {
    return this.start.resumed?.path ?? this.start.store.pathOf(this.agent.sessionId);
  }

  /** A session in which nothing was said is not kept. */
  get isKept(): boolean {
    return this.#wasRewound || this.start.resumed !== undefined || this.agent.transcript.entries.length > 0;
  }

  /** With none chosen, a model may leave the budget to its server. */
  get thinking(): Thinking | "as the server sets" {
    return this.agent.thinking ?? this.model.defaultBudget ?? "as the server sets";
  }

  set thinking(value: Thinking) {
    this.agent.thinking = value;
    this.#chosenThinking = value;
  }

  async rewind(index: number): Promise<void> {
    await this.agent.rewind(index);
    this.#wasRewound = true;
    this.narrator.activity.contextUsed = undefined;
  }

  /** To a stored session, or to a new one. It is opened first, so that a failure loses nothing. */
  async switchTo(resume: string | undefined, signal: AbortSignal): Promise<void> {
    if (resume && this.agent.sessionId.startsWith(resume)) throw new UsageError("You are in that session already.");
    const { sources, screen, workspace } = this;
    // What the open model was started with, which only a resumed session may have named.
    const { remember } = this.start;
    const kept = resume ? {} : { overrides: { ...sources.overrides, cwd: workspace }, remembered: remember };
    const prepared = await prepareStart({ ...sources, ...kept, warn: (text) => screen.warn(text) }, { resume });
    const opened = await this.#open({ ...prepared, remember }, signal);
    await this.#closeAgent().finally(async () => {
      await this.#adopt(opened);
      this.#wasRewound = false;
      if (this.workspace !== workspace) this.check = prepared.config.check;
      this.#printOpening();
    });
  }

  /** Goes on with the model that `sources` names. Where that can't be opened, the present one stays. */
  async switchModel(sources: ConfigSources, signal: AbortSignal): Promise<void> {
    const emit = (event: SetupEvent): void => this.narrator.tell(event);
    const overrides = { ...sources.overrides, cwd: this.workspace };
    const prepared = await prepareStart({ ...sources, overrides, warn: undefined });
    const next = { ...prepared, remember: { ...sources.remembered, ...prepared.remember } };
    const hasWeights = ({ server }: Config): boolean => server === undefined;
    if (hasWeights(next.config)) await findWeights(next.config, { emit, signal });
    // Two sets of weights seldom fit in memory together.
    const makesRoom = hasWeights(next.config) && hasWeights(this.modelConfig);
    if (makesRoom) await this.loaded.dispose();
    const model = await openModel(next.config, { emit, signal }).catch(async (error: unknown) => {
      if (makesRoom) await this.#moveTo(await openModel(this.modelConfig, { emit }), this.start);
      throw error;
    });
    if (!makesRoom) await this.loaded.dispose();
    this.sources = { ...sources, remembered: undefined };
    this.modelConfig = next.config;
    await this.#moveTo(model, next);
  }

  /** This workspace's latest. */
  async otherSessions(): Promise<SessionSummary[]> {
    const found: SessionSummary[] = [];
    for await (const session of this.start.store.list()) {
      if (session.workspace !== this.workspace || !session.task || session.id === this.agent.sessionId) continue;
      if (found.push(session) === LISTED_SESSIONS) break;
    }
    return found;
  }

  close(): Promise<void> {
    return this.#closeAgent().finally(() => this.loaded.dispose());
  }

  /** With nothing to keep, a new session starts, and gets the prompt that suits the model. */
  async #moveTo(model: Model, start: Start): Promise<void> {
    const { isKept, path } = this;
    this.loaded = model;
    await this.#closeAgent();
    const { name, profile } = model.info;
    if (isKept) await restateModel(path, { model: name, profile, settings: start.remember });
    await this.#adopt(await this.#open({ ...start, resumed: isKept ? await Session.open(path) : undefined }));
  }

  async #open(start: Start, signal?: AbortSignal): Promise<Opened> {
    const { cwd: workspace } = start.config;
    const previews = new Previews(workspace, (text) => this.agent.mask(text));
    const narrator = new Narrator(this.screen, previews);
    try {
      const skills = await skillsFor(start);
      const agent = await agentFor(
        this.loaded,
        { ...start, currentCheck: () => this.check },
        {
          hooks: previews.hooks,
          ask: (request) => this.approvals.ask(request, previews.forRequest(request), workspace),
          onSetupEvent: (event) => narrator.tell(event),
          signal,
        },
      );
      return { agent, start, narrator, skills };
    } catch (error) {
      await start.resumed?.close();
      throw error;
    }
  }

  /** A mode that the user chose stays, but what it grants does not follow them into another workspace. */
  async #adopt(opened: Opened): Promise<void> {
    const { mode } = this.agent;
    const isChosen = mode !== (this.start.config.sandbox ? "sandbox" : "ask");
    if (mode === "plan" || (isChosen && opened.start.config.cwd === this.workspace))
      await opened.agent.setMode(mode).catch((error: unknown) => this.screen.warn(messageOf(error)));
    if (this.#chosenThinking !== undefined) opened.agent.thinking = this.#chosenThinking;
    this.#opened = opened;
  }

  #printOpening(): void {
    const { screen, agent, model, workspace } = this;
    const opening = { model, workspace, sessionId: agent.sessionId };
    for (const block of openingBlocks(opening, agent.transcript.entries, screen.width)) screen.print(block);
  }

  async #closeAgent(): Promise<void> {
    await this.agent.close();
    if (!this.isKept) await this.start.store.remove(this.path);
  }
}
