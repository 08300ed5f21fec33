import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { loadLog } from "../../src/sessions/log-reader.js";
import { CLI, curb, scriptedServer, startCurb } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

const server = await startLlamaServer({ modelPath: await writeThinker("qwen3") });
afterAll(() => server.stop());

const reply = (text) => call("reply", { text });

async function setUp(scripts) {
  const options = { cwd: tempFolder({ "a.txt": "alpha\n" }), env: { CURB_HOME: tempFolder() } };
  const { url } = await scriptedServer(server, scripts);
  const flags = ["--server", url, "--thinking", "off", "--subagent-thinking", "off", "--yes", "--json"];
  const logOf = (id) => join(options.env.CURB_HOME, "sessions", `${id}.ndjson`);
  return { options, flags, logOf, run: (...args) => curb(args, options) };
}

test("a killed run goes on with --continue, on the same server, and its command is not run again", async () => {
  const command = "echo once >> log; sleep 600";
  const { options, flags, run } = await setUp([call("shell", { command }), reply("Checked.")]);
  const { child, done } = startCurb(["run", "Do it.", ...flags], options);
  await vi.waitUntil(() => existsSync(join(options.cwd, "log")), 30_000);
  expect(await run("run", "--continue")).toMatchObject({ code: 1, stderr: expect.stringContaining("in use") });
  child.kill("SIGKILL");
  const { sessionId } = (await done).events[0];

  expect(await run("run", "--continue")).toMatchObject({ code: 0, stdout: "Checked.\n" });
  expect(readFileSync(join(options.cwd, "log"), "utf8")).toBe("once\n");
  expect((await run("sessions", "show", sessionId)).stdout).toMatch(/Do it\..*outcome unknown.*Checked\./s);
  expect(await run("run", "--continue")).toMatchObject({ code: 2, stderr: expect.stringContaining("finished") });
});

test("sessions are listed, shown with their subagents, resumed from elsewhere, exported and removed", async () => {
  const readA = call("read", { path: "a.txt" });
  const scripts = [call("delegate", { goal: "Look" }), readA, "Found alpha.", "Done.", readA, "Again."];
  const { options, flags, run, logOf } = await setUp(scripts);
  const { sessionId } = (await run("run", "First \x1b[31mtask", ...flags)).events[0];
  expect((await run("sessions")).stdout).toMatch(new RegExp(`^${sessionId} .*First task\n$`));
  expect((await run("sessions", "show", sessionId)).stdout).toMatch(/Subagent.*worker, 2 steps, tools used: read/s);

  const resumed = await curb(["run", "More.", "--resume", sessionId.slice(0, 5), "--json"], { env: options.env });
  expect(resumed.events.find(({ type }) => type === "tool_result").output).toBe("alpha\n");
  expect(JSON.parse((await run("sessions", "export", sessionId)).stdout).entries.at(-1).prose).toBe("Again.");

  const lines = readFileSync(logOf(sessionId), "utf8").split("\n");
  writeFileSync(logOf(sessionId), lines.with(2, "junk").join("\n"));
  expect((await run("sessions", "compact", sessionId)).stderr).toContain("corrupt record at line 3");

  expect((await run("sessions", "remove", sessionId)).code).toBe(0);
  expect(readdirSync(join(options.env.CURB_HOME, "sessions"))).toEqual([]);
  expect(await run("run", "--resume", "../x")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no session"),
  });
});

test("a folder that can't be written is said before any step", async () => {
  const { options, flags, run } = await setUp([]);
  writeFileSync(join(options.env.CURB_HOME, "sessions"), "a file in the way");
  const { code, stdout, stderr } = await run("run", "Go.", ...flags);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/Cannot save the session.*CURB_HOME/);
});

test("a full disk is said at once, no command runs unrecorded, and the log stays loadable", async () => {
  const { options, logOf } = await setUp([]);
  // A limit on file size fails a write as a full disk does, and needs no root. The thinker's thought passes it.
  const args = ["run", "Go.", "--server", server.url, "--thinking", "2000", "--seed", "1", "--yes", "--json"];
  const { status, stdout, stderr } = spawnSync(
    "sh",
    ["-c", 'ulimit -f 8; exec "$@"', "sh", process.execPath, CLI, ...args],
    {
      cwd: options.cwd,
      env: { ...process.env, ...options.env },
      encoding: "utf8",
    },
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining("The disk is full")]);
  expect(stdout).not.toContain('"tool_call"');
  const { history, corruptLines } = await loadLog(logOf(JSON.parse(stdout.split("\n")[0]).sessionId));
  expect([history.entries.map(({ text }) => text), corruptLines]).toEqual([["Go."], []]);
});

test("a resume remembers the server that --config named", async () => {
  const { options, flags, run } = await setUp([reply("One."), reply("Two.")]);
  writeFileSync(join(options.cwd, "mine.json"), JSON.stringify({ server: flags[1], thinking: "off" }));
  await run("run", "First.", "--config", "mine.json");
  expect((await run("run", "Second.", "--continue")).stdout).toBe("Two.\n");
});
