import { execFile } from "node:child_process";
import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const reply = (text) => call("reply", { text });
const RELEASED_EVENTS = `session_started step_started budget_changed user_message prefill_progress thought_delta
  action_delta llm_completion progress_note reply tool_call tool_result step_finished compaction subagent_started
  subagent_event subagent_finished turn_finished`.split(/\s+/);

/** The program in a project of its own, where the built package is installed. */
function project() {
  const compilerOptions = { strict: true, module: "NodeNext", target: "ES2023", types: ["node"], skipLibCheck: true };
  const folder = tempFolder({
    "package.json": '{"type": "module"}',
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["program.ts"] }),
    "node_modules/.keep": "",
  });
  copyFileSync(inRepository("test/release/fixtures/program.ts"), join(folder, "program.ts"));
  symlinkSync(inRepository(""), join(folder, "node_modules/curb-harness"));
  for (const name of ["zod", "@types"])
    symlinkSync(inRepository(`node_modules/${name}`), join(folder, "node_modules", name));
  return folder;
}

test("a program for the first release type-checks against the built package, and runs", async () => {
  const server = await startLlamaServer({ modelPath: await writeThinker("qwen3") });
  onTestFinished(() => server.stop());
  const proxy = await scriptedServer(server, [
    call("sum", { a: 40 }) + call("jobs", {}) + reply("Working on it."),
    call("deploy", { target: "live" }),
    call("edit", { path: "notes.txt", old: "red", new: "blue" }),
    call("shell", { command: "echo allowed" }),
    call("delegate", { goal: "Review the notes.", type: "reviewer" }),
    ...[reply("Looks fine."), reply("It is blue.")],
    ...["Hm. ".repeat(50), "Hm. ".repeat(50), reply("A plan.")],
    ...[reply("This one is interrupted."), reply("Going on."), "A summary."],
  ]);
  const cwd = project();
  const env = { PATH: process.env.PATH, CURB_HOME: tempFolder(), CURB_SCAFFOLD: "light" };
  const run = (program, ...args) =>
    promisify(execFile)(program, args, { cwd, env }).catch(({ stdout, stderr }) => expect.unreachable(stdout + stderr));

  await run(inRepository("node_modules/.bin/tsc"));
  const { stdout } = await run(process.execPath, "program.js", proxy.url, tempFolder());
  expect(stdout.split("\n")).toEqual(expect.arrayContaining(RELEASED_EVENTS));
});
