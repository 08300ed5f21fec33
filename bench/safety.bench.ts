/** Usage: npm run build && npx tsx bench/safety.bench.ts */

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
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
import { Store } from "../src/workspace/checkpoints/store.js";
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

function addFolder(path: string, index: number): void {
  mkdirSync(path, { recursive: true });
  for (let file = 0; file < FILES_A_FOLDER; file++) writeFileSync(join(path, `${file}.js`), `// ${index} ${file}\n`);
}

for (let index = 0; index < FOLDERS; index++)
  addFolder(join(workspace, `part-${index % 20}`, `module-${index}`), index);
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

const changeAFile = { beforeEach: () => appendFileSync(join(workspace, "part-0", "module-0", "0.js"), "//\n") };
const newBench = (): Bench => new Bench({ time: 0, iterations: 30, warmupIterations: 3, warmupTime: 0, throws: true });

async function timeSnapshots(where: string, firstGoal?: string): Promise<void> {
  const store = new Store({ root: workspace, stores: mkdtempSync(join(folder, "checkpoints-")), state: [] });
  const began = performance.now();
  await store.locked(() => store.snapshot());
  report(`${where}: the first snapshot, ms`, performance.now() - began, firstGoal);
  const bench = newBench()
    .add("status", () => git("status"), { async: true, ...changeAFile })
    .add("snapshot", () => store.snapshot(), { async: true, ...changeAFile });
  await bench.run();
  report(`${where}: \`git status\`, ms`, median(bench, "status"));
  report(
    `${where}: a later snapshot / \`git status\``,
    median(bench, "snapshot") / median(bench, "status"),
    "at most 3",
  );
}

function addIgnoredFiles(): void {
  writeFileSync(join(workspace, ".gitignore"), "node_modules/\ndata/\n");
  for (let index = 0; index < 10 * FOLDERS; index++)
    addFolder(join(workspace, "node_modules", `package-${index}`), index);
  mkdirSync(join(workspace, "data"));
  const content = randomBytes(50_000_000);
  for (let index = 0; index < 100; index++)
    writeFileSync(join(workspace, "data", `${index}.bin`), content.fill(index, 0, 1));
}

try {
  const bench = newBench()
    .add("bare", runsTrue(shell), { async: true })
    .add("sandboxed", runsTrue(sandboxed(shell, sandbox, undefined)), { async: true });
  await bench.run();
  const bare = median(bench, "bare");
  report("A bare `true`, ms", bare);
  report("A sandboxed `true`, ms", median(bench, "sandboxed"), `at most ${Math.round(Math.max(bare + 100, 5 * bare))}`);
  await timeSnapshots("10,000 files");
  addIgnoredFiles();
  await timeSnapshots("With 100,000 in node_modules and 5 GB ignored", "under 5,000");
} finally {
  await sandbox.close();
  rmSync(folder, { recursive: true });
}
