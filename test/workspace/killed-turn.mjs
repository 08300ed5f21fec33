// Plays one turn's edits and commands, or an undo, and kills itself before its Nth call that writes to the file system.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";

const { place, steps, killAt } = JSON.parse(process.argv[2]);
let calls = 0;
function mayDie() {
  if (++calls === killAt) process.kill(process.pid, "SIGKILL");
}
for (const [module, names] of [
  [fs, ["appendFileSync", "renameSync"]],
  [fs.promises, ["rename", "unlink", "rmdir", "symlink", "chmod"]],
]) {
  for (const name of names) {
    const real = module[name];
    module[name] = (...args) => {
      mayDie();
      return real(...args);
    };
  }
}
syncBuiltinESMExports();

const { Workspace } = await import("../../dist/workspace/workspace.js");
const { applyUndo, planUndo } = await import("../../dist/workspace/checkpoints/undo.js");
const { resolvePath } = await import("../../dist/workspace/files/paths.js");
const workspace = new Workspace({ ...place, warn() {} });
const plan = steps === "undo" && (await planUndo(workspace.store, { all: true }));
if (plan) await applyUndo(workspace.store, plan);
for (const step of steps === "undo" ? [] : steps) {
  if (step.write) {
    const path = join(place.root, step.write);
    const target = await resolvePath(place.root, path).catch(() => undefined);
    const stats = target && (await fs.promises.stat(target).catch(() => undefined));
    if (target && !stats?.isDirectory()) await workspace.write(target, Buffer.from(step.text)).catch(() => {});
    continue;
  }
  await workspace.watch("command", async () => {
    for (const line of step) {
      execSync(`${line} 2>/dev/null; true`, { cwd: place.root });
      mayDie();
    }
  });
}
await workspace.endTurn();
