import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exitCodeFor } from "../../src/cli/exit-codes.js";
import { callText as call, collect, watching } from "../support/scripted.js";
import { block, bug, CHECK, coding, edit, FILES } from "./support.js";

const TASK = "Fix calc.js.";
const guided = (scripts, settings) =>
  coding("guided", settings?.resume ? scripts : ["edit", ...scripts], { check: CHECK, ...settings });
const attemptsOf = (of) => of("attempt_started").map(({ attempt }) => attempt);

test("a failed attempt is rolled back and sampled afresh; a copy is none, and a repeat is not checked", async () => {
  const scripts = [block("-"), block("*"), block("*"), block("+"), "It subtracted."];
  const { run, read, requests, agent, checkRuns, prompt } = await guided(scripts);
  const { of, reply, end } = await run(TASK);
  expect([read("calc.js"), reply, attemptsOf(of), checkRuns()]).toEqual([bug("+"), "It subtracted.", [1, 2, 3], 3]);
  expect(end).toMatchObject({ checkPassed: true, changedFiles: ["calc.js"] });
  expect(agent.transcript.entries.flatMap(({ calls = [] }) => calls)).toMatchObject([
    { name: "edit", args: { new: expect.stringContaining("+") } },
  ]);
  expect(requests.slice(1, 3).map(({ sampling }) => sampling.temperature)).toEqual([0.7, 0.9]);
  expect(new Set(requests.slice(1, 5).map(({ seed }) => seed)).size).toBe(4);
  expect([1, 2, 3].map((index) => prompt(index).includes("a - b"))).toEqual([true, false, true]);
  expect(prompt(1)).not.toContain("<tools>");
  expect((await agent.undo()).restored).toEqual(["calc.js"]);
  expect(read("calc.js")).toBe(bug("-"));
});

test("when none passes, the files of the one that failed least stay", async () => {
  const files = { ...FILES, "test.sh": 'echo bad; grep -q "a / b" calc.js && echo worse; exit 1' };
  const { run, read } = await guided([block("*"), block("/")], { files, attempts: 2 });
  const { of, end } = await run(TASK);
  expect([read("calc.js"), exitCodeFor(end), of("reply").length]).toEqual([bug("*"), 4, 1]);
});

test("an attempt that mended one failure of two is kept", async () => {
  const files = {
    ...FILES,
    "test.sh": 'grep -q "a - b" calc.js && echo first; grep -q "a + b" calc.js || { echo second; exit 1; }',
  };
  const { run, prompt } = await guided([block("*"), block("+"), "Two bugs."], { files, attempts: 1 });
  expect([(await run(TASK)).end.checkPassed, prompt(2).includes("a * b")]).toEqual([true, true]);
});

test("what the user edits or types during an attempt is not lost", async () => {
  const mine = `${bug("*")}// Mine.\n`;
  const { agent, cwd, read, prompt } = await guided([block("*"), block("+"), "Done."]);
  const { end } = await watching(agent.run(TASK), ({ type, step }) => {
    if (type !== "tool_result" || step > 1) return;
    writeFileSync(join(cwd, "calc.js"), mine);
    agent.steer("Keep my comment.");
  });
  expect([read("calc.js"), end.checkPassed]).toEqual([mine.replace("a *", "a +"), true]);
  expect(prompt(2)).toContain("Keep my comment.");
  expect(agent.transcript.entries.map(({ text }) => text)).toContain("Keep my comment.");
});

test("a resume goes on in the attempt that was interrupted, and can still roll it back", async () => {
  const first = await guided([block("*"), block("/")]);
  const stop = new AbortController();
  await watching(
    first.agent.run(TASK, { signal: stop.signal }),
    ({ type, step }) => type === "tool_result" && step === 2 && stop.abort(),
  );
  await first.agent.dispose();
  const { home, cwd } = first;
  const second = await guided(["Done.", block("+"), "Fixed."], {
    home,
    cwd,
    resume: first.agent.sessionId,
    check: undefined,
  });
  const { of, end } = await collect(second.agent.run());
  expect([attemptsOf(of), end.checkPassed, second.prompt(1).includes("a - b")]).toEqual([[2, 3], true, true]);
});

describe("in the conversation", () => {
  const light = (scripts) => coding("light", scripts, { check: CHECK, attempts: 2 });
  const created = call("write", { path: "new.txt", content: "x" });

  test("a repair in place comes first, then files and prompt go back", async () => {
    const { run, cwd, requests } = await light([created + edit("-", "*"), "Done.", "Done.", edit("-", "+"), "Fixed."]);
    const { of, end } = await run(TASK);
    expect([attemptsOf(of), end.changedFiles, existsSync(join(cwd, "new.txt"))]).toEqual([[1, 2], ["calc.js"], false]);
    expect(requests[3].prompt).toEqual(requests[0].prompt);
  });

  test("an attempt that ran a command stays, since its effects do", async () => {
    const { run } = await light([
      edit("-", "*") + call("shell", { command: "touch x" }),
      "Done.",
      "Done.",
      edit("*", "+"),
      "Fixed.",
    ]);
    expect((await run(TASK)).end).toMatchObject({ checkPassed: true, ranCommands: true });
  });

  test("a loop starts the next attempt", async () => {
    const { run } = await light([...Array(4).fill(edit("?", "+")), edit("-", "+"), "Fixed."]);
    const { of, end } = await run(TASK);
    expect([attemptsOf(of), end.reason]).toEqual([[1, 2], "reply"]);
  });
});
