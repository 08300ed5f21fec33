import { counted, formatBytes } from "../../core/text.js";
import type { Move, Reason } from "../../workspace/checkpoints/plan-restore.js";
import type { UndoPlan } from "../../workspace/checkpoints/undo.js";
import { displayPath } from "../../workspace/files/paths.js";
import { isAboutFiles, sameContent } from "../../workspace/snapshots/version.js";

const SHORT_COMMIT = 7;

export const WHY_LEFT: Readonly<Record<Reason, string>> = {
  changed: "changed since",
  unsure: "the change may be yours",
  lost: "it was not saved, and can't be brought back",
  blocked: "what is there now is too large to save",
  unsaved: "new, and could not be brought back",
  copy: "new, and may be a copy of a lost file",
  cache: "not saved, since it can be built again",
};

export interface UndoRow {
  readonly action: "delete" | "restore" | "revert" | "move";
  readonly name: string;
  readonly note?: string;
}

/** A folder has a row only where no file's row shows what happens to it. */
export function undoRows(moves: readonly Move[], { partly }: UndoPlan, root: string): UndoRow[] {
  const sources = new Set(moves.map(({ source }) => source));
  const parents = new Set(moves.map(({ path }) => path.slice(0, path.lastIndexOf("/"))));
  const isShown = ({ path, from, to }: Move): boolean =>
    !(sources.has(path) && to === null) && (isAboutFiles(from, to) || sameContent(from, to) || !parents.has(path));
  return moves.filter(isShown).map(({ path, from, to, source }) => {
    const name = displayPath(root, path) + ((to ?? from)?.kind === "folder" ? "/" : "");
    if (source !== undefined) {
      const size = to?.kind === "file" ? `${formatBytes(to.size)}, ` : "";
      return { action: "move", name, note: `${size}back from ${displayPath(root, source)}` };
    }
    const note = partly.includes(path) ? "only to the version that you saved during the turn" : undefined;
    return { action: to === null ? "delete" : from === null ? "restore" : "revert", name, note };
  });
}

/** What an undo doesn't reach, as sentences. `howToTakeAll` is the command that also takes what may be the user's. */
export function undoRemarks({ left, gap, commit }: UndoPlan, howToTakeAll: string): string[] {
  const unsure = left.filter(({ reason }) => reason === "unsure").length;
  return [
    unsure > 0 &&
      `${counted(unsure, "path")} changed during a check, beside a job or after a crash. To take those too: ${howToTakeAll}`,
    gap !== undefined && describeGap(gap),
    commit !== undefined && `Undo changes only files: the commit ${commit.slice(0, SHORT_COMMIT)} remains.`,
  ].filter((remark) => remark !== false);
}

export function describeGap(gap: string): string {
  return `Some of what commands did is not covered: ${gap}.`;
}
