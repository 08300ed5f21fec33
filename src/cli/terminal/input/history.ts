import { appendFileSync, readFileSync } from "node:fs";
import { codeOf, messageOf } from "../../../core/errors.js";
import { writeAtomically } from "../../../workspace/files/atomic-write.js";
import { printable } from "../../output/terminal-text.js";

const KEPT = 500;
const PRIVATE = { mode: 0o600 };

/** Earlier messages, one JSON string a line. Appending lets several terminals share the file. */
export class InputHistory {
  #entries: string[] = [];
  /** How far back the user has gone. At 0 stands what they were typing. */
  #depth = 0;
  #unsent = "";

  constructor(
    private readonly path: string,
    private readonly warn: (message: string) => void,
  ) {
    this.#attempt(() => {
      const lines = readFileSync(path, "utf8").trimEnd().split("\n");
      const kept = lines.slice(-KEPT);
      this.#entries = kept.flatMap(parseEntry);
      if (lines.length > 2 * KEPT) writeAtomically(path, `${kept.join("\n")}\n`);
    });
  }

  add(text: string): void {
    this.#depth = 0;
    if (text === this.#entries.at(-1)) return;
    this.#entries.push(text);
    this.#attempt(() => appendFileSync(this.path, `${JSON.stringify(text)}\n`, PRIVATE));
  }

  /** The text one step back (1) or forward (-1) from `current`. Undefined at either end. */
  step(direction: 1 | -1, current: string): string | undefined {
    const depth = this.#depth + direction;
    if (depth < 0 || depth > this.#entries.length) return undefined;
    if (this.#depth === 0) this.#unsent = current;
    this.#depth = depth;
    return depth === 0 ? this.#unsent : this.#entries.at(-depth);
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (codeOf(error) !== "ENOENT") this.warn(`The history of messages is not kept: ${messageOf(error)}`);
    }
  }
}

/** A torn line costs only itself. */
function parseEntry(line: string): string[] {
  try {
    const entry: unknown = JSON.parse(line.trim());
    return typeof entry === "string" ? [printable(entry)] : [];
  } catch {
    return [];
  }
}
