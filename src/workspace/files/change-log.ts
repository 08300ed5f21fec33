import { readFile, realpath, rm, stat } from "node:fs/promises";
import { writeAtomically } from "./atomic-write.js";
import { displayPath } from "./paths.js";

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
  readonly after: Buffer;
  /** Something else changed the file between two of the turn's writes, and an undo would lose that. */
  readonly interleaved: boolean;
}

/** What `write` and `edit` did in the latest turn that used them, by resolved path. */
export class ChangeLog {
  readonly #changes = new Map<string, Change>();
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

  noteChange(path: string, before: Buffer | undefined, after: Buffer): void {
    if (this.#outdated) {
      this.#changes.clear();
      this.#outdated = false;
      this.#commandsSince = this.#commandsInTurn;
    }
    const earlier = this.#changes.get(path);
    const interleaved = earlier !== undefined && (earlier.interleaved || !before?.equals(earlier.after));
    this.#changes.set(path, { before: earlier ? earlier.before : before, after, interleaved });
  }

  async undo(workspace: string): Promise<Undone> {
    const restored: string[] = [];
    const refused: string[] = [];
    for (const [path, { before, after, interleaved }] of this.#changes) {
      if (interleaved || !(await stillHolds(path, after))) {
        refused.push(displayPath(workspace, path));
        continue;
      }
      await (before ? writeAtomically(path, before, await stat(path)) : rm(path));
      this.#changes.delete(path);
      restored.push(displayPath(workspace, path));
    }
    return { restored, refused, ranCommands: this.#commandsSince };
  }
}

async function stillHolds(path: string, content: Buffer): Promise<boolean> {
  try {
    const same = (await realpath(path)) === path && (await stat(path)).size === content.length;
    return same && content.equals(await readFile(path));
  } catch {
    return false;
  }
}
