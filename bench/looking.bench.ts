/** Usage: npm run build && npx tsx bench/looking.bench.ts */

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Bench } from "tinybench";
import { permissionsFor, startGuard } from "../src/assembly/guards.js";
import { prepareStart } from "../src/assembly/resume.js";
import { shellTool } from "../src/tools/shell.js";
import { Toolbox } from "../src/tools/toolbox.js";
import { Jobs } from "../src/workspace/process/jobs.js";
import { median, report } from "./report.js";

const FILES = 10_000;
/** About the least that a model's first step takes. */
const FIRST_STEP_MS = 2000;
const GOAL = "at most 100";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "curb-bench-")));
const top = join(folder, "repository");
const git = (cwd: string, ...args: string[]): unknown => execFileSync("git", args, { cwd });
const fail = (message: string): never => {
  throw new Error(message);
};

function makeRepository(): void {
  for (let index = 0; index < FILES; index++) {
    const path = join(top, `part-${index % 20}`, `module-${index % 500}`);
    mkdirSync(path, { recursive: true });
    writeFileSync(join(path, `${index}.js`), `// ${index}\n`);
  }
  // A tracked secret is the sandbox's slowest case.
  writeFileSync(join(top, ".npmrc"), "save-exact=true\n");
  git(top, "init", "-q");
  git(top, "add", "-A");
  git(top, "-c", "user.name=B", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0", "commit", "-qm", "First");
}

/** The whole call is timed, its approval too. Nobody can be asked, so a line that would ask fails. */
async function measure(where: string, workspace: string): Promise<void> {
  const start = await prepareStart({ overrides: { cwd: workspace }, env: { CURB_HOME: join(folder, "home") } });
  const guard = await startGuard(start, fail);
  const tools = [guard.guard(shellTool(false, new Jobs()), undefined)];
  const toolbox = new Toolbox({ tools, workspace, permissions: permissionsFor(start, undefined, guard), warn: fail });
  const unasked = async (): Promise<void> => {
    const call = { name: "shell", args: { command: "git status" } };
    const { ok, output } = await toolbox.runAlone(call, new AbortController().signal);
    if (!ok) fail(output);
  };
  try {
    guard.prepare();
    await sleep(FIRST_STEP_MS);
    // As in a turn, where the first message has been searched for secrets.
    toolbox.secrets.refresh(true);
    git(workspace, "status");
    const began = performance.now();
    await unasked();
    const first = performance.now() - began;
    const bench = new Bench({ time: 0, iterations: 30, warmupIterations: 3, warmupTime: 0, throws: true })
      .add("bare", () => git(workspace, "status"))
      .add("unasked", unasked, { async: true });
    await bench.run();
    const bare = median(bench, "bare");
    report(`${where}: a bare \`git status\`, ms`, bare);
    report(`${where}: an unasked one, ms more`, median(bench, "unasked") - bare, GOAL);
    report(`${where}: a session's first, ms more`, first - bare);
  } finally {
    await guard.close();
  }
}

try {
  makeRepository();
  await measure("10,000 files", top);
  await measure("From a subfolder", join(top, "part-0"));
} finally {
  rmSync(folder, { recursive: true });
}
