import { lstat, readFile, realpath, rm, stat } from "node:fs/promises";
import { writeAtomically } from "./atomic-write.js";
import { displayPath, isMissing } from "./paths.js";
import { statIfPresent } from "./text-file.js";

export interface Undone {
  readonly restored: readonly string[];
  /** Left as they are, because something else has changed them. */
  readonly refused: readonly string[];
  /** Whether commands ran in or since that turn. What they did is not undone. */
  readonly ranCommands: boolean;
}

interface Change {
  /** Undefined for a file that the turn created. */
  readonly before: Buffer | undefined;
  /** Undefined for one that a rollback removed again. */
  readonly after: Buffer | undefined;
  /** Something else changed the file between two of the turn's writes, and an undo would lose that. */
  readonly interleaved: boolean;
}

/** What `write` and `edit` did in the latest turn that used them, by resolved path. */
export class ChangeLog {
  readonly #changes = new Map<string, Change>();
  /** Hears of each change as it is made. */
  onChange?: (path: string, before: Buffer | undefined, after: Buffer | undefined) => void;
  #outdated = false;
  #commandsInTurn = false;
  #commandsSince = false;

  beginTurn(): void {
    this.#outdated = true;
    this.#commandsInTurn = false;
  }

  noteCommand(): void {
    this.#commandsInTurn = true;
    this.#commandsSince = true;
  }

  noteChange(path: string, before: Buffer | undefined, after: Buffer | undefined): void {
    this.onChange?.(path, before, after);
    if (this.#outdated) {
      this.#changes.clear();
      this.#outdated = false;
      this.#commandsSince = this.#commandsInTurn;
    }
    const earlier = this.#changes.get(path);
    const interleaved = earlier !== undefined && (earlier.interleaved || !sameContent(before, earlier.after));
    const original = earlier ? earlier.before : before;
    if (!interleaved && sameContent(original, after)) this.#changes.delete(path);
    else this.#changes.set(path, { before: original, after, interleaved });
  }

  async undo(workspace: string): Promise<Undone> {
    const restored: string[] = [];
    const refused: string[] = [];
    for (const [path, { before, after, interleaved }] of this.#changes) {
      if (interleaved || !(await stillHolds(path, after))) {
        refused.push(displayPath(workspace, path));
        continue;
      }
      await putBack(path, before);
      this.#changes.delete(path);
      restored.push(displayPath(workspace, path));
    }
    return { restored, refused, ranCommands: this.#commandsSince };
  }
}

function sameContent(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

/** No content stands for no file. */
export async function putBack(path: string, content: Buffer | undefined): Promise<void> {
  await (content ? writeAtomically(path, content, await statIfPresent(path)) : rm(path));
}

export async function stillHolds(path: string, content: Buffer | undefined): Promise<boolean> {
  try {
    if (!content) return await lstat(path).then(() => false, isMissing);
    const same = (await realpath(path)) === path && (await stat(path)).size === content.length;
    return same && content.equals(await readFile(path));
  } catch {
    return false;
  }
}
