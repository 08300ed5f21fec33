import { redoNotice, undoNotice } from "../../../agent/wording.js";
import { storePlace } from "../../../assembly/store-place.js";
import { statePaths } from "../../../config/paths.js";
import { counted, listed } from "../../../core/text.js";
import { sessionChanges } from "../../../workspace/checkpoints/session-changes.js";
import { Store } from "../../../workspace/checkpoints/store.js";
import { applyUndo, planUndo, type UndoOptions } from "../../../workspace/checkpoints/undo.js";
import { displayPath } from "../../../workspace/files/paths.js";
import { describeGap, undoRemarks, undoRows, WHY_LEFT } from "../../output/undo-text.js";
import type { OpenSession } from "../state/open-session.js";
import { fileChangeBlock } from "../text/diffs.js";
import type { Context, SlashCommand } from "./command.js";

const MAX_SHOWN_FILES = 50;

export const diff: SlashCommand = {
  about: "show all that this session changed",
  async run({ screen, session }) {
    const { workspace, agent } = session;
    const { compared, unsaved, files, gap } = await sessionChanges(
      storeOf(session),
      agent.sessionId,
      MAX_SHOWN_FILES,
      (path, before, after) => fileChangeBlock(displayPath(workspace, path), before, after, (text) => agent.mask(text)),
    );
    for (const block of compared) screen.print(block);
    if (unsaved.length > 0)
      screen.note(`Not saved, so not shown: ${listed(unsaved.map((path) => displayPath(workspace, path)))}.`);
    const rest = files > compared.length + unsaved.length ? `, of which the first ${compared.length} are shown` : "";
    screen.note(`This session has changed ${files === 0 ? "no file" : counted(files, "file")}${rest}.`);
    if (gap) screen.warn(describeGap(gap));
  },
};

export const undoTurn: SlashCommand = {
  about: "take back the last turn's changes",
  argument: "[all]",
  choices: () => [{ label: "all", about: "also the changes that may be yours" }],
  run: (context, argument) => context.work.alone("undoing", () => moveFiles(context, { all: argument === "all" })),
};

export const redo: SlashCommand = {
  about: "take back the last undo",
  run: (context) => context.work.alone("redoing", () => moveFiles(context, { redo: true })),
};

async function moveFiles({ screen, session }: Context, options: UndoOptions): Promise<void> {
  const { workspace, agent } = session;
  const verb = options.redo ? "redo" : "undo";
  const store = storeOf(session);
  const plan = await planUndo(store, { ...options, session: agent.sessionId });
  if (!plan) return screen.note(`There is nothing to ${verb} in this session.`);
  const { done, failures } = await applyUndo(store, plan);
  const rows = undoRows(done, plan, workspace);
  for (const { action, name, note } of rows.slice(0, MAX_SHOWN_FILES))
    screen.note(`${action === "delete" ? "Deleted" : "Restored"} ${name}${note ? ` (${note})` : ""}.`);
  if (rows.length > MAX_SHOWN_FILES) screen.note(`And ${counted(rows.length - MAX_SHOWN_FILES, "more file")}.`);
  for (const { path, reason } of plan.left)
    screen.warn(`Not restored (${WHY_LEFT[reason]}): ${displayPath(workspace, path)}`);
  for (const { path, cause } of failures) screen.fail(`Could not ${verb} ${displayPath(workspace, path)}: ${cause}.`);
  for (const remark of undoRemarks(plan, "/undo all")) screen.warn(remark);
  if (rows.length === 0) return;
  const names = rows.map(({ name }) => name);
  await agent.inform(options.redo ? redoNotice(names) : undoNotice(names));
  if (!options.redo) screen.note("/redo takes that back.");
}

function storeOf({ workspace, start: { paths = statePaths(process.env) } }: OpenSession): Store {
  return new Store(storePlace(workspace, paths));
}
