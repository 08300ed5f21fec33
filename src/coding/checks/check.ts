import type { TurnContext } from "../../agent/turn-context.js";
import type { ToolResult } from "../../core/calls.js";
import type { Tool } from "../../tools/tool.js";

export type CheckRun = Pick<ToolResult, "ok" | "output">;

export interface CheckRunner {
  readonly shell: Tool;
  readonly timeoutSeconds: number;
}

/** A command whose exit 0 means done, and what it last said. Its events wait in the turn's queue. */
export class Check {
  /** Undefined until it has run, and again after a change. */
  current: CheckRun | undefined;
  /** Whether it passed when it last ran. */
  passed: boolean | undefined;
  /** Runs by the state of the files, for as long as nothing else has changed. */
  readonly #byState = new Map<string, CheckRun>();

  constructor(
    readonly command: string,
    private readonly runner: CheckRunner,
    private readonly context: TurnContext,
    private readonly stateOfFiles: () => string,
  ) {}

  /** For a run that the model made itself. */
  observe({ ok, output }: CheckRun): CheckRun {
    this.#byState.set(this.stateOfFiles(), { ok, output });
    this.context.sideEvents.push({ type: "check_finished", command: this.command, ok, output });
    return this.#take({ ok, output });
  }

  outdate(cause: "files" | "anything"): void {
    this.current = undefined;
    if (cause === "anything") this.#byState.clear();
  }

  /** Runs it, unless nothing has changed or the same files have failed before. */
  async result(): Promise<CheckRun> {
    const earlier = this.#byState.get(this.stateOfFiles());
    const known = this.current ?? (earlier?.ok === false ? earlier : undefined);
    if (known) return this.#take(known);
    const { toolbox, signal, sideEvents } = this.context;
    sideEvents.push({ type: "check_started", command: this.command });
    const run = await toolbox.runUnasked(
      this.runner.shell,
      { command: this.command, timeout: this.runner.timeoutSeconds },
      signal,
      (text) => sideEvents.push({ type: "check_output", text }),
    );
    signal.throwIfAborted();
    return this.observe(run);
  }

  #take(run: CheckRun): CheckRun {
    this.current = run;
    this.passed = run.ok;
    return run;
  }
}

export const CHECK_TOOL = "check";

/** Runs like `shell`. That it names the turn's check is the supervisor's doing. */
export function checkTool({ shell, timeoutSeconds: timeout }: CheckRunner): Tool {
  return {
    name: CHECK_TOOL,
    description:
      "Before you change anything, run the command whose exit 0 will show that the task is done, such as its tests. It is run again before your answer.",
    schema: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
    effects: "execute",
    sandboxed: shell.sandboxed,
    access: ({ command }, context) => shell.access?.({ command }, context) ?? {},
    run: ({ command }, context) => shell.run({ command, timeout }, context),
  };
}
