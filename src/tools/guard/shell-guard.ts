import type { ToolCall } from "../../core/calls.js";
import { messageOf, ToolError } from "../../core/errors.js";
import { parseCommandLine } from "../../workspace/command-line.js";
import { borrowsObjects, repositoryOf } from "../../workspace/sandbox/repository.js";
import type { Sandbox } from "../../workspace/sandbox/sandbox.js";
import type { Sandboxes } from "../../workspace/sandbox/sandboxes.js";
import type { Permissions } from "../permissions.js";
import { looking, readOnly, sandboxed } from "../sandboxed.js";
import type { Tool, ToolContext } from "../tool.js";
import { gitArguments, isLookingLine, onlyLooks, staysInside } from "./looking.js";

/** How much runs unasked. Planning narrows the tools instead, on top of any of these. */
export type ApprovalMode = "ask" | "accept-edits" | "sandbox";

export interface GuardOptions {
  readonly sandboxes: Sandboxes;
  /** The settings ask for the sandbox. Commands then stay in it, whatever the mode. */
  readonly alwaysConfined: boolean;
  /** Every command is granted. */
  readonly yes: boolean;
  readonly warn: (message: string) => void;
}

/** A model's first step takes longer than this and the sandbox's start together. An agent that closes sooner starts none. */
const PREPARE_AFTER_MS = 250;
const ONLY_LOOKING =
  "Not run: here a command may only look, as ls, cat, grep, find, git log and git diff do, with no variables or redirections.";
const OWN_FOLDER =
  "\n[git's diffs show only this folder of the repository. --no-relative shows all, and asks the user.]";

/** Holds the mode, and decides where each command runs. */
export class ShellGuard {
  readonly firstMode: ApprovalMode;
  #mode: ApprovalMode;
  /** A check that the sandbox granted runs again unasked, so the rest of its turn stays in the sandbox. */
  #turnIsConfined = false;
  #cannotLook = false;
  /** Lines that the read-only sandbox hindered. When the model repeats one, it is an ordinary command. */
  readonly #hindered = new Set<string>();
  #preparing?: NodeJS.Timeout;

  constructor(private readonly options: GuardOptions) {
    this.firstMode = options.alwaysConfined ? "sandbox" : "ask";
    this.#mode = this.firstMode;
  }

  get mode(): ApprovalMode {
    return this.#mode;
  }

  /** Throws, and leaves the mode as it is, for a sandbox that can't start. */
  async setMode(mode: ApprovalMode): Promise<void> {
    if (mode === "sandbox") await this.options.sandboxes.working();
    this.#mode = mode;
  }

  /** For a turn, or a command of the user's own. */
  beginWork(): void {
    this.#turnIsConfined = false;
  }

  /** Gets ready in the background, so that the first line that looks doesn't wait. */
  prepare(): void {
    if (this.#runsAllBare) return;
    const getReady = (): unknown => Promise.allSettled([this.options.sandboxes.offline(), onlyLooks("ls")]);
    this.#preparing = setTimeout(getReady, PREPARE_AFTER_MS).unref();
  }

  close(): Promise<void> {
    clearTimeout(this.#preparing);
    return this.options.sandboxes.close();
  }

  /** The shell tool under this guard. `ask` is for what the sandbox doesn't grant. */
  guard(shell: Tool, ask: Permissions["ask"]): Tool {
    const tool: Tool = {
      ...shell,
      access: async (args, context) => {
        const inSandbox = this.#mode === "sandbox";
        this.#turnIsConfined ||= inSandbox;
        return { ...(await shell.access?.(args, context)), sandboxed: inSandbox };
      },
      formFor: async (args, context) =>
        (this.#runsAllBare ? undefined : await this.#lookingForm(shell, args, context)) ?? tool,
      run: async (args, context) =>
        (this.#confines ? sandboxed(shell, await this.options.sandboxes.working(), ask) : shell).run(args, context),
    };
    return { ...tool, readOnlyForm: this.#readOnlyForm(shell) };
  }

  get #confines(): boolean {
    return this.options.alwaysConfined || this.#mode === "sandbox" || this.#turnIsConfined;
  }

  get #runsAllBare(): boolean {
    return this.options.yes && !this.#confines;
  }

  /** The shell where nothing may change. In the sandbox's mode any command runs so, and otherwise only one that looks. */
  #readOnlyForm(shell: Tool): Tool {
    const formFor: NonNullable<Tool["formFor"]> = async (args, context) => {
      const form = await this.#lookingForm(shell, args, context);
      if (form) return form;
      if (this.#mode === "sandbox") return readOnly(shell, await this.options.sandboxes.offline());
      if (!(await onlyLooks(String(args.command)))) throw new ToolError(ONLY_LOOKING);
      // It reaches outside the workspace, or there is no sandbox, so it asks as any command does.
      const sandbox = await (this.options.alwaysConfined ? this.options.sandboxes.offline() : undefined);
      return sandbox ? { ...readOnly(shell, sandbox), effects: "execute" } : shell;
    };
    const run: Tool["run"] = async (args, context) => {
      const form = await formFor(args, context);
      if (form.effects !== "read") throw new ToolError(ONLY_LOOKING);
      return form.run(args, context);
    };
    return { ...shell, effects: "read", formFor, run };
  }

  /** Undefined unless the line only looks, names nothing that `read` would ask about, and has a sandbox to run in. */
  async #lookingForm(shell: Tool, args: ToolCall["args"], { workspace }: ToolContext): Promise<Tool | undefined> {
    const line = String(args.command);
    if (args.background || this.#cannotLook || this.#hindered.has(line)) return undefined;
    const parsed = await parseCommandLine(line);
    if (!isLookingLine(parsed)) return undefined;
    const programs = parsed.commands.map(([program]) => String(program));
    const repository = programs.includes("git") ? repositoryOf(workspace) : undefined;
    if (repository === "foreign" || (repository && borrowsObjects(repository))) return undefined;
    const isBelowTop = repository !== undefined && repository.top !== workspace;
    if (!(await staysInside(parsed.commands, workspace, isBelowTop))) return undefined;
    const showsDiff = parsed.commands.some((words) => ["diff", "show"].includes(gitArguments(words)[0] ?? ""));
    const remark = isBelowTop && showsDiff ? OWN_FOLDER : "";
    const sandbox = await this.#offline();
    return sandbox && looking(shell, sandbox, { programs, remark, onHindered: () => this.#hindered.add(line) });
  }

  #offline(): Promise<Sandbox | undefined> {
    return this.options.sandboxes.offline().catch((error: unknown) => {
      if (!this.#cannotLook && !this.options.yes)
        this.options.warn(`Commands that only look, such as ls, need approval here. ${messageOf(error)}`);
      this.#cannotLook = true;
      return undefined;
    });
  }
}
