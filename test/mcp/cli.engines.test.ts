import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startChatServer } from "../chat/support.js";
import { curb, startCurb } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";
import { FILESYSTEM, oddServer } from "./support.js";

const server = await startChatServer("Qwen-Qwen3-0.6B");
afterAll(() => server.stop());

const folderWith = (mcpServers) => tempFolder({ "harness.config.json": JSON.stringify({ mcpServers }) });

test("a workspace's servers start only once it is trusted", async () => {
  const odd = oddServer("plain", { env: { API_KEY: "hunter2" } });
  const options = { cwd: folderWith({ odd: odd.settings }), env: { CURB_HOME: tempFolder() } };
  expect((await curb(["grammar"], options)).stderr).toMatch(/Ignoring mcpServers.*curb trust/);
  expect(odd.pids()).toEqual([]);
  const link = join(tempFolder(), "link");
  symlinkSync(options.cwd, link);
  expect((await curb(["trust", "--cwd", link], options)).stdout).toMatch(/odd-server.*"API_KEY": "\(hidden\)"/s);
  expect(await curb(["grammar"], options)).toMatchObject({ stderr: "", stdout: expect.stringContaining("odd__echo") });
});

test.each(["server", "chat"])("doctor lists each tool's tokens on the %s engine", async (engine) => {
  const env = {
    CURB_HOME: folderWith({ fs: { ...FILESYSTEM, tools: ["read_text_file"] }, gone: { command: "false" } }),
  };
  const { code, stdout } = await curb(["doctor", "--server", server.url, "--engine", engine], { env });
  expect(stdout).toMatch(/ok +mcp .*"fs" adds.* \d+ +fs__read_text_file\n.*FAIL +mcp .*"gone".*exited with code 1/s);
  expect([code, /ok +grammar/.test(stdout)]).toEqual([1, engine === "server"]);
});

test.each(["SIGINT", "SIGKILL"])("no server outlives a run that gets %s", async (signal) => {
  const odd = oddServer("stubborn");
  const env = { CURB_HOME: folderWith({ odd: odd.settings }) };
  const { child, done } = startCurb(["run", "Think.", "--server", server.url, "--thinking", "unbounded"], { env });
  await expect.poll(odd.running, { timeout: 60_000 }).toHaveLength(2);
  child.kill(signal);
  await done;
  await expect.poll(odd.running, { timeout: 30_000 }).toEqual([]);
});
