import { rmSync, statSync, utimesSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { builtinTools } from "../../src/tools/builtin.js";
import { UNCHANGED } from "../../src/tools/cache/standing-results.js";
import { stampOf } from "../../src/workspace/files/stamp.js";
import { call, Fixture, failure, numberedLines } from "./fixture.js";

const TEXT = numberedLines(400);

/** Moves the clock on, so that every file is old enough to be judged by its times, and counts the real reads. */
function withSettledFiles(): { box: Fixture; runs: () => number } {
  vi.useFakeTimers({ toFake: ["Date", "performance"], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const tools = builtinTools({ escapeFlag: false });
  const run = vi.spyOn(tools[0] as (typeof tools)[0], "run");
  onTestFinished(() => run.mockRestore());
  return { box: new Fixture({ a: "one", large: TEXT }, { tools }), runs: () => run.mock.calls.length };
}

test("a repeated read comes from the cache, until a changing call or 30 s", async () => {
  const { box, runs } = withSettledFiles();
  const readTwice = async (): Promise<number> => {
    vi.advanceTimersByTime(1);
    for (const _ of [1, 2]) expect((await box.run("read", { path: "a" })).output).toBe("one");
    return runs();
  };
  expect(await readTwice()).toBe(1);
  await box.run("shell", { command: "true" });
  expect(await readTwice()).toBe(2);
  vi.advanceTimersByTime(30_000);
  expect(await readTwice()).toBe(3);
});

test("a cached file is read again when another program changes it and restores its size and time", async () => {
  const { box } = withSettledFiles();
  const calls = [call("read", { path: "a" }), call("search", { pattern: "o", path: "a" })];
  utimesSync(box.path("a"), 1000, 1000);
  expect(await box.step(calls)).toMatchObject([{ output: "one" }, { output: "a:1:one" }]);
  box.put("a", "two");
  utimesSync(box.path("a"), 1000, 1000);
  expect(await box.step(calls)).toMatchObject([{ output: "two" }, { output: "a:1:two" }]);
  rmSync(box.path("a"));
  expect(await box.step(calls)).toMatchObject([failure("does not exist"), failure("does not exist")]);
});

test("a file changed within the clock's tick is never judged by its times", () => {
  expect(stampOf(statSync(new Fixture({ a: "one" }).path("a")))).toBeUndefined();
});

test("glob and search see a file come and go at once", async () => {
  const { box } = withSettledFiles();
  const calls = [call("glob", { pattern: "**/*.md" }), call("search", { pattern: "needle" })];
  const found = async (): Promise<boolean[]> => (await box.step(calls)).map(({ output }) => output.includes("d/n.md"));
  expect(await found()).toEqual([false, false]);
  box.put("d/n.md", "needle");
  expect(await found()).toEqual([true, true]);
  rmSync(box.path("d/n.md"));
  expect(await found()).toEqual([false, false]);
});

test("a result that stands in the prompt becomes one constant line, and the file counts as seen", async () => {
  const box = new Fixture({ a: TEXT });
  const results = await box.step([call("read", { path: "a", offset: 1 }), call("read", { offset: 1, path: "a" })]);
  expect(results.map(({ output }) => output)).toEqual([TEXT, UNCHANGED]);
  await box.run("shell", { command: "true" });
  expect(await box.run("read", { path: "a", offset: 1 })).toMatchObject({ ok: true, output: UNCHANGED });
  expect(await box.run("write", { path: "a", content: "new" })).toMatchObject({ ok: true });
});

test("only the latest result stands, and failures and commands are repeated in full", async () => {
  const box = new Fixture();
  for (const content of [TEXT, TEXT.toUpperCase(), TEXT]) {
    box.put("a", content);
    expect((await box.run("read", { path: "a" })).output).toBe(content);
  }
  for (const repeated of [call("shell", { command: "head -40 a" }), call("read", { path: "x".repeat(80) })]) {
    const [first, second] = await box.step([repeated, repeated]);
    expect(second).toEqual(first);
  }
});

test("after forget, no file has been seen and a read is shown and counted again", async () => {
  const { box } = withSettledFiles();
  const replace = call("write", { path: "large", content: "new" });
  await box.run("read", { path: "large" });
  box.toolbox.forget();
  expect((await box.run("read", { path: "large" })).output).toBe(TEXT);
  expect(await box.step([replace])).toMatchObject([{ ok: true }]);
  box.toolbox.forget();
  expect(await box.run("write", { path: "large", content: "newer" })).toMatchObject(failure("Not written"));
});
