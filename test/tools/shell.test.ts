import { execFileSync } from "node:child_process";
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

test("a background process neither keeps curb alive nor outlives it", async () => {
  const box = new Fixture();
  const script = `
    import { runCommand } from ${JSON.stringify(new URL("../../src/workspace/process/run-command.ts", import.meta.url).href)};
    const context = { workspace: process.argv[1], env: process.env, signal: new AbortController().signal };
    await runCommand("sleep 60 & echo $! > pid", 5000, context);`;
  execFileSync(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, box.root], { timeout: 30_000 });
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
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
  const box = new Fixture({}, { secrets: ["long-secret", "local", ""] });
  const { output } = await box.run("shell", { command: 'echo "$CURB_API_KEY$HF_TOKEN$COPY$HEADER$PLAIN"' });
  expect(output).toBe("/usr/local\n[exit code 0]");
});
