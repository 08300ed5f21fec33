import { redoNotice, undoNotice } from "../../../agent/wording.js";
import { checkpointPlace } from "../../../assembly/checkpoints.js";
import { statePaths } from "../../../config/paths.js";
import { counted } from "../../../core/text.js";
import { Ledger } from "../../../workspace/checkpoints/ledger.js";
import { sessionChanges } from "../../../workspace/checkpoints/session-changes.js";
import { applyUndo, describeGap, planUndo } from "../../../workspace/checkpoints/undo.js";
import { displayPath } from "../../../workspace/files/paths.js";
import type { OpenSession } from "../state/open-session.js";
import { fileChangeBlock } from "../text/diffs.js";
import type { Context, SlashCommand } from "./command.js";

const MAX_SHOWN_FILES = 50;

export const diff: SlashCommand = {
  about: "show all that this session changed",
  async run({ screen, session }) {
    const { workspace, agent } = session;
    const { compared, files, gap } = await sessionChanges(
      ledgerOf(session),
      agent.sessionId,
      MAX_SHOWN_FILES,
      (path, before, after) => fileChangeBlock(displayPath(workspace, path), before, after),
    );
    for (const block of compared) screen.print(block);
    const rest = files > compared.length ? `, of which the first ${compared.length} are shown` : "";
    screen.note(`This session has changed ${files === 0 ? "no file" : counted(files, "file")}${rest}.`);
    if (gap) screen.warn(describeGap(gap));
  },
};

export const undo: SlashCommand = {
  about: "take back the last turn's changes",
  run: (context) =>
    context.work.alone("undoing", () =>
      ledgerOf(context.session).exists ? moveFiles(context, "undo") : undoFileTools(context),
    ),
};

export const redo: SlashCommand = {
  about: "take back the last undo",
  run: (context) => context.work.alone("redoing", () => moveFiles(context, "redo")),
};

async function moveFiles({ screen, session }: Context, verb: "undo" | "redo"): Promise<void> {
  const { workspace, agent } = session;
  const ledger = ledgerOf(session);
  const plan = await planUndo(ledger, verb === "redo", agent.sessionId);
  if (!plan) return screen.note(`There is nothing to ${verb} in this session.`);
  const failures = await applyUndo(ledger, plan);
  const name = ({ path }: { readonly path: string }): string => displayPath(workspace, path);
  const moved = plan.moves.filter(({ path }) => !failures.some((failure) => failure.path === path));
  for (const move of moved.slice(0, MAX_SHOWN_FILES))
    screen.note(`${move.to === null ? "Deleted" : "Restored"} ${name(move)}.`);
  if (moved.length > MAX_SHOWN_FILES) screen.note(`And ${counted(moved.length - MAX_SHOWN_FILES, "more file")}.`);
  for (const path of plan.changedSince) screen.warn(`Not restored, since it has changed: ${name({ path })}`);
  for (const failure of failures) screen.fail(`Could not ${verb} ${name(failure)}: ${failure.cause}.`);
  if (plan.turn.gap) screen.warn(describeGap(plan.turn.gap));
  if (moved.length === 0) return;
  const names = [...moved.slice(0, MAX_SHOWN_FILES).map(name), ...(moved.length > MAX_SHOWN_FILES ? ["…"] : [])];
  await agent.inform(verb === "undo" ? undoNotice(names) : redoNotice(names));
  if (verb === "undo") screen.note("/redo takes that back.");
}

/** Checkpoints need git. Without any, the agent still knows what its own file tools did. */
async function undoFileTools({ screen, session }: Context): Promise<void> {
  const { restored, refused, ranCommands } = await session.agent.undo();
  if (restored.length + refused.length === 0) return screen.note("There is nothing to undo in this session.");
  for (const path of restored) screen.note(`Restored ${path}.`);
  for (const path of refused) screen.warn(`Not restored, since it has changed: ${path}`);
  if (ranCommands) screen.warn(describeGap("there is no checkpoint"));
}

function ledgerOf({ workspace, start: { paths = statePaths(process.env) } }: OpenSession): Ledger {
  return new Ledger(checkpointPlace(workspace, paths));
}
