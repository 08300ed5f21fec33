import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { benchFolder } from "../matrix/support.js";
import { curb, scriptedServer, startCurb } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { openTerminal } from "../terminal/pty.js";
import { contentsOf, reply, shell, write } from "./support.js";

const server = await startLlamaServer({ modelPath: await writeThinker("qwen3"), contextSize: 8192 });
afterAll(() => server.stop());

async function flagsFor(scripts) {
  const { url } = await scriptedServer(server, scripts);
  return ["--server", url, "--thinking", "off", "--scaffold", "light"];
}

test("killed in a sandboxed command, curb leaves nothing behind, and undo takes the turn back", async () => {
  const [cwd, temporary] = [tempFolder({ a: "a", b: "b" }), tempFolder()];
  const options = { cwd, env: { CURB_HOME: tempFolder(), TMPDIR: temporary } };
  const flags = await flagsFor([write("c", "c"), shell("rm a; echo x > AGENTS.md; echo x > b; touch ready; sleep 60")]);
  const { child, done } = startCurb(["run", "--sandbox", ...flags, "Go."], options);
  await expect.poll(() => existsSync(join(cwd, "ready")), { timeout: 60_000 }).toBe(true);
  child.kill("SIGKILL");
  await done;
  await expect
    .poll(() => readdirSync(temporary).filter((name) => name.includes("sandbox")), { timeout: 10_000 })
    .toEqual([]);
  const after = { b: "x\n", c: "c", ready: "" };
  expect(contentsOf(cwd)).toEqual(after);

  // Someone may have worked on since the crash, so what the command did is listed, and taken back only on request.
  expect((await curb(["undo"], options)).stdout).toMatch(/delete +c\n.* b .*may be yours.*curb undo --all/s);
  const declined = await curb(["undo", "--all"], options);
  expect(declined).toMatchObject({ code: 1, stdout: expect.stringMatching(/restore +a\n +revert +b\n +delete +c\n/) });
  expect(contentsOf(cwd)).toEqual(after);
  expect((await curb(["undo", "--all"], { ...options, input: "y\n" })).code).toBe(0);
  expect(contentsOf(cwd)).toEqual({ a: "a", b: "b" });
  expect((await curb(["undo", "--redo", "--yes"], options)).code).toBe(0);
  expect(contentsOf(cwd)).toEqual(after);
});

test("without its programs the sandbox is an error that names them, and one in the workspace doesn't count", async () => {
  const cwd = tempFolder({ "bin/which": '#!/bin/sh\n: > "$0.ran"\n' });
  chmodSync(join(cwd, "bin/which"), 0o755);
  const flags = await flagsFor([shell("touch ran")]);
  const { code, stderr } = await curb(["run", "--sandbox", ...flags, "Go."], { cwd, env: { PATH: join(cwd, "bin") } });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/sandbox can't start.*Install bubblewrap and socat/)]);
  expect(Object.keys(contentsOf(cwd))).toEqual(["bin/which"]);
});

test("the bench runs the model's commands in the sandbox unasked", async () => {
  const outside = tempFolder();
  const bench = benchFolder({ matrix: { settings: { actionRule: "always-free" } } });
  const { code, stderr } = await bench.run(await flagsFor([shell(`touch ${outside}/escaped`), reply("Done.")]));
  expect([code, stderr]).toEqual([0, expect.stringContaining("commands in the sandbox")]);
  expect([bench.cells(), readdirSync(outside)]).toMatchObject([[{ steps: 2 }], []]);
});

test("always in the terminal covers a command's prefix, and can save it", async () => {
  const commands = ["touch a", "touch a b", "touch a c; mkdir d", "mkdir e"];
  const terminal = await openTerminal(await flagsFor([...commands.map(shell), reply("Ended.")]), { cwd: tempFolder() });
  terminal.press("Go.\r");
  for (const [shown, answer] of [
    ["touch a \\*", "a"],
    ["this exact command", "n"],
    ["mkdir e \\*  s always, and save", "s"],
  ]) {
    await terminal.see(new RegExp(`a always for ${shown}`));
    terminal.press(`${answer}\r`);
  }
  await terminal.see(/saved in.*Ended\./s);
  expect(readdirSync(terminal.cwd).sort()).toEqual(["a", "b", "e", "harness.config.json"]);
  const { permissions } = JSON.parse(readFileSync(join(terminal.cwd, "harness.config.json"), "utf8"));
  expect(permissions).toEqual({ rules: [{ action: "allow", command: "mkdir e *" }] });
});
