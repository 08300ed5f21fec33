import { checkpointPlace } from "../../assembly/checkpoints.js";
import { loadConfig } from "../../config/load.js";
import { statePaths } from "../../config/paths.js";
import { CurbError } from "../../core/errors.js";
import { counted } from "../../core/text.js";
import { Ledger } from "../../workspace/checkpoints/ledger.js";
import { applyUndo, describeGap, type Plan, planUndo } from "../../workspace/checkpoints/undo.js";
import { displayPath } from "../../workspace/files/paths.js";
import { askLine } from "../ask-line.js";
import { EXIT } from "../exit-codes.js";
import { type Flags, sourcesFrom } from "../flags.js";
import { revealControls } from "../output/terminal-text.js";

/** Lists names only, so no secret's content is ever shown. */
export async function undo(flags: Flags, signal: AbortSignal): Promise<number> {
  const redo = flags.redo === true;
  const verb = redo ? "redo" : "undo";
  const { cwd: workspace } = loadConfig({ ...sourcesFrom({ cwd: flags.cwd }), warn: undefined });
  const ledger = new Ledger(checkpointPlace(workspace, statePaths(process.env)));
  const say = (lines: readonly string[]): void => void process.stdout.write(revealControls(`${lines.join("\n")}\n`));

  const plan = await planUndo(ledger, redo);
  if (!plan) {
    say([`There is nothing to ${verb} in ${workspace}.`]);
    return EXIT.ok;
  }
  say(describe(plan, workspace));
  if (!flags.yes && !/^y(es)?$/i.test(await askLine("Go on? [y/N] ", signal))) {
    throw new CurbError("Nothing was changed: answer y, or add --yes.");
  }
  const failures = await applyUndo(ledger, plan);
  const done = `${redo ? "Redid" : "Undid"} the changes to ${counted(plan.moves.length - failures.length, "file")}.`;
  say([
    ...failures.map(({ path, cause }) => `Could not ${verb} ${displayPath(workspace, path)}: ${cause}.`),
    redo || failures.length > 0 ? done : `${done} To take that back: curb undo --redo`,
  ]);
  return failures.length > 0 ? EXIT.failed : EXIT.ok;
}

function describe({ turn, redo, moves, changedSince }: Plan, workspace: string): string[] {
  const row = (action: string, path: string): string => `  ${action.padEnd(8)} ${displayPath(workspace, path)}`;
  return [
    `${redo ? "Redoing" : "Undoing"} the turn of ${new Date(turn.at).toLocaleString("sv")} in ${workspace}:`,
    ...moves.map(({ path, from, to }) => row(to === null ? "delete" : from === null ? "restore" : "revert", path)),
    ...changedSince.map((path) => `${row("keep", path)} (changed since)`),
    ...(turn.gap ? [describeGap(turn.gap)] : []),
  ];
}
