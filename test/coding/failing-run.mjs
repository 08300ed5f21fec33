// Attempt after attempt at a check that never passes, on a deterministic model, until it kills itself in a rollback.
import fs, { readdirSync, readFileSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { agentFor } from "../../dist/assembly/create-agent.js";
import { prepareStart } from "../../dist/assembly/resume.js";

const [cwd, id, filesBack] = process.argv.slice(2);
const report = (event) => writeSync(1, `${JSON.stringify(event)}\n`);

// It counts from this run's own attempt, since a resume may first finish the rollback of the last.
let restored = -Infinity;
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  renameSync(from, to);
  const isBack = String(to).endsWith(".txt") && readFileSync(to, "utf8") === "old\n";
  if (isBack && ++restored === Number(filesBack)) process.kill(process.pid, "SIGKILL");
};
syncBuiltinESMExports();

const model = {
  info: { engine: "script", name: "script", profile: "plain", contextSize: 1e6 },
  measure: async () => 0,
  async *step({ step, transcript, attempt }) {
    yield { type: "step_started", step };
    const fresh = !transcript.entries.some(({ role }) => role === "assistant");
    const names = readdirSync(cwd).filter((name) => name.endsWith(".txt"));
    if (fresh) report({ type: "found", attempt, texts: names.map((name) => readFileSync(join(cwd, name), "utf8")) });
    if (fresh) restored = 0;
    const calls = fresh
      ? names.map((path) => ({ name: "edit", args: { path, old: "old", new: `try ${attempt}` } }))
      : [];
    const entry = { role: "assistant", prelude: "disabled", reasoning: "", prose: fresh ? "" : "Done.", calls };
    return { entry, usage: {}, callIds: calls.map(({ args }) => args.path) };
  },
};

const overrides = { cwd, yes: true, scaffold: "light", attempts: 100, check: id ? undefined : "false" };
const agent = await agentFor(model, await prepareStart({ overrides }, { resume: id || undefined }));
for await (const event of agent.run(id ? undefined : "Fix it.")) report(event);
