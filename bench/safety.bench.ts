/** Usage: npm run build && npx tsx bench/safety.bench.ts */

import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Bench } from "tinybench";
import { permissionsFor, startSandbox } from "../src/assembly/guards.js";
import { prepareStart } from "../src/assembly/resume.js";
import { sandboxed } from "../src/tools/sandboxed.js";
import { shellTool } from "../src/tools/shell.js";
import type { Tool } from "../src/tools/tool.js";
import { Toolbox } from "../src/tools/toolbox.js";
import { Recorder } from "../src/workspace/checkpoints/recorder.js";
import { Jobs } from "../src/workspace/process/jobs.js";
import type { Sandbox } from "../src/workspace/sandbox/sandbox.js";
import { median, report } from "./report.js";

const [FOLDERS, FILES_A_FOLDER] = [500, 20];

const folder = realpathSync(mkdtempSync(join(tmpdir(), "curb-bench-")));
const workspace = join(folder, "workspace");
const git = (...args: string[]) => promisify(execFile)("git", args, { cwd: workspace });
const fail = (message: string): never => {
  throw new Error(message);
};

for (let index = 0; index < FOLDERS; index++) {
  const path = join(workspace, `part-${index % 20}`, `module-${index}`);
  mkdirSync(path, { recursive: true });
  for (let file = 0; file < FILES_A_FOLDER; file++) writeFileSync(join(path, `${file}.js`), `// ${index} ${file}\n`);
}
await git("init");
await git("add", "-A");
await git("-c", "user.name=B", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0", "commit", "-qm", "First");

const start = await prepareStart({
  overrides: { cwd: workspace, yes: true, sandbox: true },
  env: { CURB_HOME: join(folder, "home") },
});
const sandbox = (await startSandbox(start)) as Sandbox;
const shell = shellTool(false, new Jobs());

function runsTrue(tool: Tool): () => Promise<void> {
  const toolbox = new Toolbox({ tools: [tool], workspace, permissions: permissionsFor(start, undefined), warn: fail });
  return async () => {
    for await (const event of toolbox.run(
      [{ name: "shell", args: { command: "true" } }],
      new AbortController().signal,
    )) {
      if (event.type === "finished" && !event.result.ok) fail(event.result.output);
    }
  };
}

const recorder = new Recorder({ workspace, root: join(folder, "checkpoints"), state: [] }, fail);
const began = performance.now();
await recorder.beforeCommand();
const firstMs = performance.now() - began;
const changeAFile = { beforeEach: () => appendFileSync(join(workspace, "part-0", "module-0", "0.js"), "//\n") };

const bench = new Bench({ time: 0, iterations: 30, warmupIterations: 3, warmupTime: 0, throws: true })
  .add("bare", runsTrue(shell), { async: true })
  .add("sandboxed", runsTrue(sandboxed(shell, sandbox, undefined)), { async: true })
  .add("status", () => git("status"), { async: true, ...changeAFile })
  .add("checkpoint", () => recorder.beforeCommand(), { async: true, ...changeAFile });
try {
  await bench.run();
} finally {
  await sandbox.close();
  rmSync(folder, { recursive: true });
}

const [bare, confined] = [median(bench, "bare"), median(bench, "sandboxed")];
report("A bare `true`, ms", bare);
report("A sandboxed `true`, ms", confined, `at most ${Math.round(Math.max(bare + 100, 5 * bare))}`);
report("`git status` in 10,000 files, ms", median(bench, "status"));
report("The first checkpoint there, ms", firstMs);
report(
  "A later checkpoint, with one file changed, in `git status`es",
  median(bench, "checkpoint") / median(bench, "status"),
  "at most 3",
);
