import { mkdir, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { outputOf } from "./output-of.js";
import { type BenchTask, writeOut } from "./task.js";

/** What installing and testing add, whether or not the project ignores it. */
const IGNORED = ["node_modules", "__pycache__", ".pytest_cache", "/.venv", "/venv", "/env", "/.env"];

/** Makes the workspace that a task starts from. A repository's environment goes beside it. */
export async function layOut(
  task: Pick<BenchTask, "items" | "trial">,
  workspace: string,
  signal: AbortSignal,
): Promise<void> {
  await writeOut(task, "files/", workspace);
  if (!task.trial?.install) return;
  await commitAll(workspace, signal);
  await task.trial.install(workspace, signal);
}

/** Models and harnesses expect a repository. This one has a single commit, which is the same in every cell. */
async function commitAll(cwd: string, signal: AbortSignal): Promise<void> {
  const person = { NAME: "curb", EMAIL: "curb@localhost", DATE: "2000-01-01T00:00:00Z" };
  const identity = ["AUTHOR", "COMMITTER"].flatMap((role) =>
    Object.entries(person).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]): Promise<Buffer> =>
    outputOf(["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.compression=0", ...args], {
      cwd,
      env: { ...env, ...Object.fromEntries(identity) },
      signal,
    });
  await git("init", "--quiet", "--template=");
  await git("add", "--all", "--force");
  await git("commit", "--quiet", "--allow-empty", "--message=Start");
  await mkdir(join(cwd, ".git", "info"), { recursive: true });
  await writeFile(join(cwd, ".git", "info", "exclude"), `${IGNORED.join("\n")}\n`);
}
