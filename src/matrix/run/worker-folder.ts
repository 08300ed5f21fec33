import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../../core/errors.js";

/** Named by the first free number, not at random: a stack trace brings its path into the prompt, where runs must agree. */
export class WorkerFolder {
  readonly path = firstFreeFolder();
  /** Once the folder is gone, another run may take its name. */
  readonly #claim = join(this.path, randomUUID());

  constructor() {
    writeFileSync(this.#claim, "");
  }

  async remove(): Promise<void> {
    if (existsSync(this.#claim)) await rm(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}

function firstFreeFolder(): string {
  for (let number = 1; ; number++) {
    const path = join(realpathSync(tmpdir()), `curb-bench-${number}`);
    try {
      mkdirSync(path, { mode: 0o700 });
      return path;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
