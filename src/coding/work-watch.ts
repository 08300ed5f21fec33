import type { HookedCall } from "../agent/hooks.js";
import type { TurnContext } from "../agent/turn-context.js";
import type { ToolResult } from "../core/calls.js";
import type { Approval } from "../tools/permissions.js";
import { displayPath } from "../workspace/files/paths.js";
import { decodeText } from "../workspace/files/text-file.js";
import { type FileChange, FileVersions } from "./attempts/file-versions.js";
import type { Memo } from "./attempts/memo.js";
import { CHECK_TOOL, Check } from "./checks/check.js";
import { damageOf } from "./checks/damage.js";
import { sitesIn } from "./checks/failure.js";
import { wordsIn } from "./context/mentions.js";
import { openSource } from "./context/source-file.js";
import type { CodingParts } from "./parts.js";
import { checkStays, droppedDefinitions, stoppedParsing } from "./wording.js";

/** Follows a turn's calls: which check they name, what they change, and what that breaks. */
export class WorkWatch {
  readonly files: FileVersions;
  check: Check | undefined;
  /** A command that becomes the check once it has been allowed to run. */
  proposed: string | undefined;
  /** The changes that were sent and have not run. */
  readonly #unrun = new Set<string>();

  constructor(
    private readonly parts: CodingParts,
    private readonly context: TurnContext,
    private readonly memo: Memo,
  ) {
    const { versionsFolder, changes, beforeRollback } = parts;
    this.files = new FileVersions(memo.state, versionsFolder, changes, beforeRollback);
  }

  adopt(command: string): Check {
    this.memo.state.check = command;
    this.check = new Check(command, this.parts.runner, this.context, () => this.files.state);
    return this.check;
  }

  /** Between steps: whether the user or a hook has refused a change in this turn. */
  get wasRefused(): boolean {
    return this.#unrun.size > 0;
  }

  async beforeCall(call: HookedCall): Promise<Approval | undefined> {
    const { state } = this.memo;
    // The command that the user asked for may be the check too.
    if (this.context.toolbox.effectsOf(call) === "read" || (this.#isCheck(call) && state.request !== "command"))
      return undefined;
    state.triedChange = true;
    const refusal = await this.#refusalOfLoss(call);
    if (!refusal) this.#unrun.add(call.id);
    return refusal;
  }

  async #refusalOfLoss(call: HookedCall): Promise<Approval | undefined> {
    const { scaffold, place } = this.parts;
    const file = scaffold.guides && this.#is("write", call) && (await openSource(String(call.args.path), place));
    if (!file) return undefined;
    const named = wordsIn(this.memo.task);
    const dropped = (await damageOf(file.name, file.text, String(call.args.content))).dropped.filter(
      (name) => !named.has(name),
    );
    if (dropped.length === 0) return undefined;
    return { allow: false, reason: `Not written. ${droppedDefinitions(file.name, dropped)} Keep them, or use edit.` };
  }

  async afterCall(call: HookedCall, result: ToolResult): Promise<Partial<ToolResult> | undefined> {
    if (this.context.toolbox.effectsOf(call) === "read") return undefined;
    const { state } = this.memo;
    this.#unrun.delete(call.id);
    if (this.#isCheck(call) && (this.context.signal.aborted || this.#takeAsCheck(String(call.args.command), result)))
      return undefined;
    const changes = await this.files.collect();
    const onlyFiles = this.#is("write", call) || this.#is("edit", call);
    if (!onlyFiles) Object.assign(state, { ranCommands: true, hasEffects: true });
    if (!onlyFiles || changes.length > 0) this.check?.outdate(onlyFiles ? "files" : "anything");
    await this.memo.save();
    if (this.#is(CHECK_TOOL, call) && this.check)
      return { output: `${result.output}\n${checkStays(this.check.command)}` };
    return onlyFiles && changes[0] ? this.#damageReport(changes[0], call, result) : undefined;
  }

  /** Until its first change the model may name another check, as after a typing mistake. The user's always stays. */
  #isCheck(call: HookedCall): boolean {
    const { command, background } = call.args;
    const runsCommand = this.#is(CHECK_TOOL, call) || (this.#is("shell", call) && !background);
    if (runsCommand && (command === this.check?.command || command === this.proposed)) return true;
    const { triedChange, attempt } = this.memo.state;
    const mayRename = !this.check || (!triedChange && attempt <= 1);
    return this.#is(CHECK_TOOL, call) && this.parts.check === undefined && mayRename;
  }

  /** A failure that points into the workspace is no typing mistake, so a command that passes can't take its place. */
  #takeAsCheck(command: string, result: ToolResult): boolean {
    const old = this.check;
    if (old && old.command !== command && old.passed === false && result.ok) {
      if (sitesIn(old.current?.output ?? "", this.parts.place.workspace).length > 0) return false;
      this.memo.state.abandonedCheck = old.command;
    }
    (command === old?.command ? old : this.adopt(command)).observe(result);
    return true;
  }

  /** A tool of the user's own may have the same name. */
  #is(builtin: string, { name }: HookedCall): boolean {
    return name === builtin && this.parts.builtins.has(name);
  }

  async #damageReport(
    { path, before, after }: FileChange,
    call: HookedCall,
    { output }: ToolResult,
  ): Promise<Partial<ToolResult> | undefined> {
    const { place, scaffold } = this.parts;
    const name = displayPath(place.workspace, path);
    const { broken, dropped } = await damageOf(name, before && decodeText(before), after ? decodeText(after) : "");
    // A capable model may be on its way through a change of several edits.
    if (broken) return { ok: !scaffold.guides, output: `${output} ${stoppedParsing(name, broken.errorLine)}` };
    return dropped.length > 0 && this.#is("write", call)
      ? { output: `${output} ${droppedDefinitions(name, dropped)}` }
      : undefined;
  }
}
