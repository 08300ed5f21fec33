import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { CurbError, codeOf } from "../../core/errors.js";
import { pathOutside } from "../process/trusted-path.js";

const MAX_OUTPUT_BYTES = 1024 ** 3;
/** Files go in and come out byte for byte, whatever a `.gitattributes` says. */
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n";

/** A git repository in curb's own folder, with the workspace as its work tree. It reads none of the user's git settings. */
export class Store {
  readonly #env: NodeJS.ProcessEnv;
  readonly #repository: string;

  constructor(
    readonly workspace: string,
    folder: string,
  ) {
    this.#repository = join(folder, "git");
    this.#env = {
      PATH: pathOutside([workspace]),
      GIT_DIR: this.#repository,
      GIT_WORK_TREE: workspace,
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: "1",
    };
  }

  /** Only under the ledger's lock, which is why a lock of git's can only be left from a crash. */
  async prepare(): Promise<void> {
    await rm(join(this.#repository, "index.lock"), { force: true });
    const attributes = join(this.#repository, "info", "attributes");
    if (existsSync(attributes)) return;
    await this.git(["init", "--quiet", "--template="]);
    await mkdir(join(this.#repository, "info"), { recursive: true });
    await writeFile(attributes, ATTRIBUTES);
  }

  /** In the syntax of `.gitignore`. */
  exclude(patterns: readonly string[]): Promise<void> {
    return writeFile(join(this.#repository, "info", "exclude"), patterns.join("\n"));
  }

  async git(args: readonly string[], input?: string | Buffer, timeout?: number): Promise<string> {
    return (await this.#run(args, input, timeout)).toString();
  }

  async save(content: Buffer): Promise<void> {
    await this.git(["hash-object", "-w", "--stdin"], content);
  }

  /** Each answer is `ID blob SIZE`, a line break, the content, and another line break. */
  async load(ids: readonly string[]): Promise<Buffer[]> {
    const answers = await this.#run(["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""));
    let at = 0;
    return ids.map(() => {
      const start = answers.indexOf("\n", at) + 1;
      const size = Number(answers.toString("latin1", at, start).split(" ")[2]);
      if (Number.isNaN(size)) throw new CurbError(`A saved file is missing from ${this.#repository}.`);
      at = start + size + 1;
      return answers.subarray(start, start + size);
    });
  }

  /** Deletes all but these objects and the latest snapshot. */
  async prune(blobs: ReadonlySet<string>, trees: readonly string[]): Promise<void> {
    const holder = await this.git(["mktree"], [...blobs].map((id) => `100644 blob ${id}\t${id}\n`).join(""));
    await this.git(["prune", "--expire=now", holder.trim(), ...trees]);
  }

  #run(args: readonly string[], input?: string | Buffer, timeout?: number): Promise<Buffer> {
    const options = { cwd: this.workspace, env: this.#env, encoding: "buffer", maxBuffer: MAX_OUTPUT_BYTES } as const;
    return new Promise((resolve, reject) => {
      const child = execFile("git", args, { ...options, timeout }, (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else if (codeOf(error) === "ENOENT") reject(new CurbError("git is not installed"));
        else if (error.killed && timeout) reject(new CurbError(`listing the files takes over ${timeout / 1000} s`));
        else reject(new CurbError(`git failed: ${stderr.toString().trim().split("\n").at(-1) || error.message}`));
      });
      child.stdin?.on("error", () => {}).end(input);
    });
  }
}
