import { expect, test } from "vitest";
import { shellTool } from "../../src/tools/shell.js";
import { Jobs } from "../../src/workspace/process/jobs.js";
import { secretFilter } from "../../src/workspace/secrets/filter.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { Fixture, failure, isRunning, lightFixture } from "./fixture.js";

const until = (file: string): string => `until [ -e ${file} ]; do sleep 0.02; done`;
const shell = async (box: Fixture, command: string, more = {}) => (await box.run("shell", { command, ...more })).output;

test.each([
  ["a final &", (command: string) => ({ command: `(${command}) &` })],
  ["the argument", (command: string) => ({ command, background: true })],
])("a job started by %s is read and waited for", async (_name, argsFor) => {
  const box = lightFixture();
  await box.run("shell", argsFor(`${until("one")}; echo first; ${until("two")}; echo last; exit 3`));
  box.put("one", "");
  await expect.poll(() => shell(box, "jobs %1")).toBe("first\n[Job 1: still running]");
  expect(await shell(box, "wait %1", { timeout: 0.05 })).toBe("(no output)\n[Job 1: still running]");
  box.put("two", "");
  expect(await box.run("shell", { command: "wait %1" })).toMatchObject(failure("last\n[Job 1: exit code 3]"));
  expect(await shell(box, "jobs")).toMatch(/^%1 \[exit code 3\] \(?until/);
  expect(await box.run("shell", { command: "wait %2" })).toMatchObject(failure("no job 2"));
});

test("a job whose output goes elsewhere is listed and stopped, with no more approval than its start had", async () => {
  const start = "sleep 60 > log 2>&1 & echo $! > pid";
  const box = new Fixture({}, { permissions: { yes: false, allow: [start] } });
  expect(await shell(box, start)).toContain('"kill %1"');
  expect(await shell(box, "jobs")).toBe(`%1 [still running] ${start}`);
  expect(await box.run("shell", { command: "kill %1; touch x" })).toMatchObject(failure("Refused"));
  expect(await box.run("shell", { command: "kill %1" })).toMatchObject({
    ok: true,
    output: "(no output)\n[Job 1: Stopped.]",
  });
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
});

test("closing ends the jobs, and a timeout ends one that was given it", async () => {
  const jobs = new Jobs();
  const box = lightFixture({}, {}, jobs);
  await shell(box, "echo $$ > pid; exec sleep 60", { background: true });
  await shell(box, "sleep 60", { background: true, timeout: 0.1 });
  expect(await box.run("shell", { command: "wait %2" })).toMatchObject(failure("Stopped at its timeout"));
  expect(jobs.running).toEqual([{ id: 1, command: "echo $$ > pid; exec sleep 60" }]);
  await jobs.close();
  expect(jobs.running).toEqual([]);
  await expect.poll(() => isRunning(box.text("pid"))).toBe(false);
});

test.each(["light", "guided"])(
  "under %s an agent lists its jobs, may poll them, and ends them as it closes",
  async (scaffold) => {
    const command = "sleep 60 & echo $! > pid";
    const steps = [command, ...Array(5).fill("jobs %1")].map((each) => callText("shell", { command: each }));
    if (scaffold === "guided") steps.unshift("answer");
    const { agent, run, read } = await scriptedAgent(scriptEngine(), [...steps, callText("reply", { text: "Up." })], {
      scaffold,
    });
    expect((await run()).end.reason).toBe("reply");
    expect(agent.jobs).toEqual([{ id: 1, command }]);
    await agent.close();
    expect(agent.jobs).toEqual([]);
    await expect.poll(() => isRunning(read("pid"))).toBe(false);
  },
);

test("polling counts as waiting, and so does any command while a job runs", async () => {
  const jobs = new Jobs();
  const waits = (command: string) => shellTool(false, jobs).waits({ command });
  expect(["sleep 5; cat log", "ls && sleep 1", "for i in 1; do sleep 1; done"].map(waits)).toEqual([true, true, true]);
  expect(["npm test", "grep sleep a.py", "wait %1"].map(waits)).toEqual([false, false, false]);
  await shell(lightFixture({}, {}, jobs), "sleep 60 &");
  expect(["tail log", "wait %1"].map(waits)).toEqual([true, true]);
});

test("output streams before the command ends, without escapes", async () => {
  const box = new Fixture();
  const heard: string[] = [];
  const onOutput = (text: string): void => {
    heard.push(text);
    box.put("go", "");
  };
  const context = {
    workspace: box.root,
    env: process.env,
    secrets: secretFilter(),
    maxOutputChars: 500,
    signal: AbortSignal.timeout(9000),
    onOutput,
  };
  await shellTool(false, new Jobs()).run({ command: `printf '\\033[31ma\\n'; ${until("go")}; echo b` }, context);
  expect(heard).toEqual(["a\n", "b\n"]);
});

test("a change of folder that is lost is told", async () => {
  const box = new Fixture({ "src/a": "" });
  const told = "[The next command starts in the project's root again.]";
  for (const command of ["cd src", "pushd src > /dev/null; exit"]) {
    expect(await shell(box, command)).toBe(`(no output)\n${told}\n[exit code 0]`);
  }
  for (const command of ["(cd src)", "cd .", "echo cd src", "cd nowhere"])
    expect(await shell(box, command)).not.toContain(told);
});

test.each([
  ["set -eux; false", "+ false\n[exit code 1]"],
  ["trap 'echo bye' EXIT; exit 4", "bye\n[exit code 4]"],
  ["cat <<'E'\nit's $x\nE", "it's $x\n[exit code 0]"],
  ["sleep 0.01 & wait; echo $# # note", "0\n[exit code 0]"],
  ["exec > >(cat); echo hi", "hi\n[exit code 0]"],
  ["kill $$", "[exit code 143]"],
])("the shell that watches for jobs leaves this as it is: %s", async (command, ending) => {
  expect((await shell(new Fixture(), command)).slice(-ending.length)).toBe(ending);
});

test("what a Python job prints is seen while it runs", async () => {
  const box = lightFixture({ "serve.py": 'import time\nprint("ready")\ntime.sleep(600)\n' });
  let seen = await shell(box, "python3 serve.py &");
  await expect.poll(async () => (seen += await shell(box, "jobs %1"))).toContain("ready\n");
});
