import { execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Fixture, failure, isRunning } from "./fixture.js";

test("stdout and stderr come together, in order, from the workspace", async () => {
  const box = new Fixture();
  const result = await box.run("shell", { command: "echo a; echo b >&2; echo c > /dev/stderr; pwd" });
  expect(result).toMatchObject({ ok: true, output: `a\nb\nc\n${box.root}\n[exit code 0]` });
});

test("a nonzero exit, a syntax error and a kill are failures", async () => {
  const box = new Fixture();
  expect(await box.run("shell", { command: "exit 3" })).toMatchObject(failure("(no output)\n[exit code 3]"));
  expect(await box.run("shell", { command: "if then" })).toMatchObject(failure(/syntax error/i));
  expect(await box.run("shell", { command: "kill 0" })).toMatchObject(failure("Killed"));
  expect(await box.run("shell", { command: " " })).toMatchObject(failure("empty"));
});

test("a bare cat returns at once", async () => {
  expect(await new Fixture().run("shell", { command: "cat", timeout: 5 })).toMatchObject({ ok: true });
});

test("yes is stopped, with bounded output", async () => {
  const result = await new Fixture().run("shell", { command: "yes", timeout: 10 });
  expect(result).toMatchObject(failure("Stopped after printing"));
  expect(result.output.length).toBeLessThanOrEqual(8000);
});

test("long output keeps its head and tail", async () => {
  const { output } = await new Fixture({}, { maxOutputChars: 600, outputDir: undefined }).run("shell", {
    command: "seq 100000",
  });
  expect(output).toMatch(/^1\n2\n.*left out.*\n100000\n\[Shortened.*to a file.*\]\n\[exit code 0\]$/s);
  expect(output.length).toBeLessThanOrEqual(600);
});

test("server & returns promptly, and the server can go on printing", async () => {
  const box = new Fixture();
  const server = "(until [ -e go ]; do sleep 0.05; done; echo log; sleep 0.1; echo log && touch served) &";
  expect(await box.run("shell", { command: `${server} echo started`, timeout: 5 })).toMatchObject({
    ok: true,
    output: expect.stringMatching(/^started\n\[exit code 0; still running in the background as job 1/),
  });
  box.put("go", "");
  await expect.poll(() => existsSync(box.path("served")), { timeout: 5000 }).toBe(true);
});

const FILTER = new URL("../../src/workspace/secrets/filter.ts", import.meta.url).href;

test("a helper that ends just after the command is no job", async () => {
  const { output } = await new Fixture().run("shell", { command: "(sleep 0.4 &); echo done" });
  expect(output).toBe("done\n[exit code 0]");
});

test("a background process neither keeps curb alive nor outlives it", async () => {
  const box = new Fixture();
  const script = `
    import { runCommand } from ${JSON.stringify(new URL("../../src/workspace/process/run-command.ts", import.meta.url).href)};
    import { UNFILTERED } from ${JSON.stringify(FILTER)};
    const context = { workspace: process.argv[1], env: process.env, secrets: UNFILTERED, signal: new AbortController().signal };
    await runCommand("sleep 60 & echo $! > pid", 5000, context);`;
  execFileSync(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, box.root], { timeout: 30_000 });
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
});

test.each(["SIGKILL", "SIGQUIT"])("commands end when curb gets %s", async (signal) => {
  const box = new Fixture();
  const script = `
    import { runCommand } from ${JSON.stringify(new URL("../../src/workspace/process/run-command.ts", import.meta.url).href)};
    import { UNFILTERED } from ${JSON.stringify(FILTER)};
    const place = { workspace: process.argv[1], env: process.env, secrets: UNFILTERED, signal: new AbortController().signal };
    await runCommand("set -m; sleep 60 & echo $! > job", 60000, place);
    await runCommand("trap '' TERM; sleep 60 & echo $! > pid; wait", 60000, place);`;
  const args = [process.execPath, "--import=tsx", "--input-type=module", "-e", script, box.root];
  const curb = spawn("sh", ["-c", 'ulimit -c 0; exec "$@"', "sh", ...args], { stdio: "ignore" });
  onTestFinished(() => void curb.kill("SIGKILL"));
  const running = () => ["job", "pid"].filter((file) => isRunning(box.text(file)));
  await expect.poll(running, { timeout: 30_000, interval: 200 }).toHaveLength(2);
  curb.kill(signal);
  await expect.poll(running, { timeout: 10_000, interval: 200 }).toEqual([]);
});

test("a timeout also ends what moved to a process group of its own", async () => {
  const box = new Fixture();
  await box.run("shell", { command: "set -m; sleep 60 & echo $! > pid; wait", timeout: 1 });
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
});

test("no command waits for an editor, a pager or a password", async () => {
  const waiting = "sleep 60; :";
  for (const name of ["EDITOR", "VISUAL", "GIT_EDITOR", "PAGER"]) vi.stubEnv(name, waiting);
  onTestFinished(() => void vi.unstubAllEnvs());
  const box = new Fixture({ ask: `#!/bin/sh\n${waiting}` });
  const git =
    "git -c user.name=a -c user.email=a@b -c commit.gpgsign=false -c credential.helper= -c core.askpass=./ask";
  const run = (command: string) => box.run("shell", { command, timeout: 10 });
  await run(`chmod +x ask; git init -q; ${git} commit --allow-empty -m first`);
  expect(await run(`${git} commit --amend --allow-empty && git log | sh -c "$PAGER"`)).toMatchObject({ ok: true });
  expect(await run(`echo url=https://example.invalid | ${git} credential fill`)).toMatchObject(
    failure("exit code 128"),
  );
});

const STUBBORN = "trap '' TERM; echo begun; sleep 60 & echo $! > pid; wait";

test("a timeout kills the process group and keeps the output", async () => {
  const box = new Fixture();
  expect(await box.run("shell", { command: STUBBORN, timeout: 1 })).toMatchObject(
    failure(/^begun\n\[Timed out after 1 s/),
  );
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
});

test("an abort kills the process group", async () => {
  const box = new Fixture();
  const controller = new AbortController();
  const result = box.run("shell", { command: STUBBORN }, controller.signal);
  await expect.poll(() => isRunning(box.text("pid")), { timeout: 5000 }).toBe(true);
  controller.abort();
  expect(await result).toMatchObject(failure("interrupted"));
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
});

test("terminal escapes are stripped", async () => {
  const box = new Fixture({ out: "\x1b]0;my title\x07\x1b[1;31mred\x1b[0m\x1b]8;;file:x\x1b\\ é\x1b(B\x08\r\n\tok" });
  expect((await box.run("shell", { command: "cat out" })).output).toBe("red é\n\tok\n[exit code 0]");
});

test("secrets are kept out of the environment", async () => {
  const variables = {
    CURB_API_KEY: "k1",
    HF_TOKEN: "k2",
    COPY: "k2",
    HEADER: "Bearer long-secret",
    PLAIN: "/usr/local",
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const box = new Fixture({}, { ownKeys: ["long-secret", "local", ""] });
  const { output } = await box.run("shell", { command: 'echo "$CURB_API_KEY$HF_TOKEN$COPY$HEADER$PLAIN"' });
  expect(output).toBe("/usr/local\n[exit code 0]");
});
