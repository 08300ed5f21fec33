import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { callText as call } from "../support/call-text.js";
import { CLI, scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { runClient } from "./run-client.js";

test("acpx finishes a task with two tool round trips", async ({ signal }) => {
  const server = await startLlamaServer({ modelPath: await writeThinker("qwen3") });
  onTestFinished(() => server.stop());
  const proxy = await scriptedServer(server, [
    `Read first.</think>${call("read", { path: "a.txt" })}`,
    `</think>${call("edit", { path: "a.txt", old: "beta", new: "gamma" })}`,
    "</think>It says gamma now.",
  ]);
  const cwd = tempFolder({ "a.txt": "alpha\nbeta\n" });
  const agent = `node "${CLI}" acp --server ${proxy.url} --thinking 64 --scaffold light`;
  const args = ["--agent", agent, "--approve-all", "exec", "Change beta to gamma."];
  const { code, stdout, stderr } = await runClient("acpx", args, { cwd, signal });

  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/Read first\..*read a\.txt.*request_permission.*It says gamma now\..*end_turn/s);
  expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("alpha\ngamma\n");
});
