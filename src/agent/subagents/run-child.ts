import { messageOf, ToolError } from "../../core/errors.js";
import type { CurbEvent } from "../../core/events.js";
import { type Model, type ModelInfo, stepBudget } from "../../models/model.js";
import type { ThoughtControl } from "../../models/thought-control.js";
import { Journal } from "../../sessions/journal.js";
import type { Session } from "../../sessions/session.js";
import { type Sidecar, writeSidecar } from "../../sessions/sidecars.js";
import { newSessionId } from "../../sessions/store.js";
import { isDuration, LOW_BUDGET, type Thinking } from "../../thinking/setting.js";
import { replySpec } from "../../tools/reply.js";
import { Toolbox, type ToolboxOptions } from "../../tools/toolbox.js";
import { EventQueue } from "../event-queue.js";
import type { Hooks } from "../hooks.js";
import { offerTools } from "../planning.js";
import { isWork } from "../run-calls.js";
import { replyPlainly } from "../turn.js";
import type { TurnContext, TurnSettings } from "../turn-context.js";
import { childMessage, childRole, describeChildFailure } from "../wording.js";
import type { Assignment } from "./delegate.js";
import { DEFAULT_CHILD_STEPS } from "./types.js";

/** What a child inherits. */
export interface ParentAgent {
  readonly model: Model;
  readonly session: Session;
  /** The same permissions, so a child can do nothing that its parent could not. */
  readonly toolbox: ToolboxOptions;
  readonly settings: TurnSettings;
  readonly control: ThoughtControl;
  /** A child's reply is not the user's, so only the hooks on calls apply. */
  readonly hooks: readonly Hooks[];
  readonly firstPreface?: (message: string) => Promise<string>;
  readonly stepNotices?: TurnContext["stepNotices"];
  readonly isPlanning: () => boolean;
  readonly emit: (event: CurbEvent) => void;
}

/** Where the user has set none for it, a subagent thinks little, and no more than its parent. */
export function childThinking(parents: Thinking | undefined, info: ModelInfo): Thinking {
  const budget = stepBudget(info, parents, []);
  const isLess = budget === "off" || isDuration(budget) || (typeof budget === "number" && budget < LOW_BUDGET);
  return isLess ? (parents ?? budget) : "low";
}

/** Runs a subagent to its final reply, which it returns, and keeps its sidecar up to date on the way. */
export async function runChild(assignment: Assignment, parent: ParentAgent, signal: AbortSignal): Promise<string> {
  const { goal, typeName: type } = assignment;
  const [id, startedAt] = [newSessionId(), new Date().toISOString()];
  const sidecar: Sidecar = {
    version: 1,
    id,
    startedAt,
    goal,
    type,
    toolsUsed: [],
    steps: 0,
    result: null,
    error: null,
  };
  const save = (): Promise<void> => writeSidecar(parent.session.folder, sidecar);
  await save();
  parent.emit({ type: "subagent_started", id, agentType: type, goal });
  try {
    for await (const event of childEvents(assignment, parent, signal)) {
      parent.emit({ type: "subagent_event", id, event });
      if (event.type === "tool_call" && !sidecar.toolsUsed.includes(event.tool)) sidecar.toolsUsed.push(event.tool);
      if (event.type === "reply") sidecar.result = event.text;
      if (event.type === "step_finished") {
        sidecar.steps = event.step;
        await save();
      }
      if (event.type === "turn_finished" && event.reason !== "reply") sidecar.error = event.error ?? event.reason;
    }
  } catch (error) {
    sidecar.error = signal.aborted ? "interrupted" : messageOf(error);
  }
  await save();
  parent.emit({ type: "subagent_finished", id, steps: sidecar.steps, error: sidecar.error });
  if (sidecar.error !== null) throw new ToolError(describeChildFailure(sidecar.error, sidecar.result));
  return sidecar.result ?? "";
}

async function* childEvents(
  assignment: Assignment,
  parent: ParentAgent,
  signal: AbortSignal,
): AsyncGenerator<CurbEvent> {
  const { goal, files, type, tools } = assignment;
  // The parent has already warned of any broken tool.
  const toolbox = new Toolbox({ ...parent.toolbox, tools, warn: () => {} });
  const journal = new Journal();
  const text = childMessage(goal, files, type.instructions);
  const maxSteps = type.maxSteps ?? DEFAULT_CHILD_STEPS;
  // A resumed prompt may be older than a tool, and then doesn't describe it.
  const described = toolbox.specs.filter((spec) =>
    parent.session.header.preamble.tools.some(({ name }) => name === spec.name),
  );
  const offered = offerTools([...described, replySpec], tools, parent.isPlanning);
  const names = offered()
    .filter(isWork)
    .map(({ name }) => name);
  const onlyLooks = type.tools === "read-only" || parent.isPlanning();
  const role = childRole(assignment.typeName, names, onlyLooks, maxSteps);
  const preface = [await parent.firstPreface?.(text), role].filter(Boolean).join("\n\n");
  journal.append({ type: "entry", entry: { role: "user", text, preface } });

  const model = await parent.model.fork(signal);
  try {
    yield* replyPlainly({
      model,
      // The parent's, so that the child starts from the same evaluated state. Its grammar narrows the tools.
      preamble: parent.session.header.preamble,
      journal,
      toolbox,
      tools: offered,
      stepNotices: parent.stepNotices,
      hooks: parent.hooks.map((hooks) => ({
        beforeCall: (call) => hooks.beforeCall?.(call),
        afterCall: (call, result) => hooks.afterCall?.(call, result),
      })),
      isPlanning: parent.isPlanning,
      control: parent.control,
      sideEvents: new EventQueue(),
      settings: { ...parent.settings, maxSteps },
      signal,
    });
  } finally {
    await model.dispose();
  }
}
