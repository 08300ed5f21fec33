import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { excerpt } from "../../src/tools/output/excerpt.js";
import { asDrawn, fold } from "../../src/tools/output/fold.js";
import { keepOutput } from "../../src/tools/output/kept-output.js";
import { Fixture, failure, numberedLines } from "./fixture.js";

const lines = (count: number, line: (at: number) => string): string =>
  Array.from({ length: count }, (_, at) => line(at)).join("\n");
const keptName = (output: string): string => /@output\/\S+\.log/.exec(output)?.[0] ?? "no name in the result";

test.each([
  ["a few repeats", lines(50, () => "0,0,0")],
  ["a longer file with blank lines", lines(100, (at) => (at % 10 > 0 && at < 99 ? "" : `line ${at}`))],
  ["many repeats that fit", lines(300, () => "+  0,0,0,")],
  ["numbers", lines(500, String)],
  ["a table of percentages", lines(100, (at) => `${2000 + at},${[40, 50, 10][at % 3]}%`)],
  ["rows of coverage", lines(100, (at) => `${"abc"[at % 3]}.py 100%`)],
])("ordinary output arrives unchanged: %s", async (_name, out) => {
  expect((await new Fixture({ out }).run("shell", { command: "cat out" })).output).toBe(`${out}\n[exit code 0]`);
});

test.each([
  ["redraws", "a\n10%\r50%\r100%\r   \nb", "a\n100%\nb"],
  ["an error that was drawn over", "10%\rerror: slow\r100%", "error: slow\n100%"],
  ["repeats", `a\n${lines(90, () => "again")}\nb\nb`, "a\nagain\n[repeated 89 more times]\nb\nb"],
  [
    "percent lines",
    lines(101, (at) => `get [${"=".repeat(at / 10)}>] ${at}%`),
    "[100 progress lines]\nget [==========>] 100%",
  ],
  ["spinners", `${lines(70, (at) => `${"⠋⠙⠹"[at % 3]} building`)}\nok`, "[69 progress lines]\n⠋ building\nok"],
  [
    "a failure among progress",
    lines(81, (at) => `t${at} ${at === 40 ? "FAILED" : "ok"} ${at}%`),
    "[39 progress lines]\nt39 ok 39%\nt40 FAILED 40%\n[39 progress lines]\nt80 ok 80%",
  ],
])("folded: %s", (_name, text, folded) => {
  expect(fold(asDrawn(text))).toBe(folded);
});

test("long output keeps its head, errors and tail, and the whole can be paged and searched unasked", async () => {
  const out = numberedLines(50_000).replace("line 30000\n", "TypeError: boom\n");
  const box = new Fixture({ out }, { permissions: { yes: false, allow: ["cat out"] } });
  const { output } = await box.run("shell", { command: "cat out" });
  expect(output).toMatch(/^line 1\n.*\nTypeError: boom\n.*\nline 50000\n\[Shortened.*\]\n\[exit code 0\]$/s);
  expect((await box.run("shell", { command: "cat out" })).output).toBe(output);

  const path = keptName(output);
  expect((await box.run("read", { path, offset: 20_000, limit: 1 })).output).toMatch(/^line 20000\n\[Lines/);
  expect((await box.run("search", { pattern: "boom", path })).output).toBe(`${path}:30000:TypeError: boom`);
  const file = join(box.outputDir, path.replace("@output/", ""));
  expect(readFileSync(file, "utf8")).toBe(out);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("a kept output's name gives no way to change it or to read anything else", async () => {
  const box = new Fixture();
  const path = keptName((await box.run("shell", { command: "seq 9000" })).output);
  expect(await box.run("edit", { path, old: "9000", new: "x" })).toMatchObject({ ok: false });
  await box.run("write", { path, content: "x" });
  expect((await box.run("read", { path })).output).toMatch(/^1\n2\n/);

  writeFileSync(join(box.outside, "secret"), "secret");
  symlinkSync(join(box.outside, "secret"), join(box.outputDir, "0123456789.log"));
  expect(await box.run("read", { path: "@output/0123456789.log" })).toMatchObject(failure("does not exist"));
  expect(await box.run("read", { path: "@output/../../secret" })).toMatchObject(failure("Refused"));
});

test("the output folder is bounded", async () => {
  const { outputDir } = new Fixture();
  mkdirSync(outputDir, { recursive: true });
  for (let at = 0; at < 210; at++) writeFileSync(join(outputDir, `${String(at).padStart(10, "0")}.log`), "");
  const name = await keepOutput("newest", outputDir);
  expect(readdirSync(outputDir)).toHaveLength(200);
  expect(readdirSync(outputDir)).toContain(name.replace("@output/", ""));
});

test("a result survives an output folder that can't be made", async () => {
  const box = new Fixture();
  writeFileSync(join(box.outside, "session"), "");
  const result = await box.run("shell", { command: "seq 9000" });
  expect(result).toMatchObject({ ok: true, output: expect.stringMatching(/9000\n\[Shortened.*send it to a file/) });
});

test("an excerpt never passes its limit", () => {
  const text = fc.string({ unit: fc.constantFrom("\n", "error ", "😀", "x".repeat(150), "7"), size: "large" });
  fc.assert(
    fc.property(text, fc.integer({ min: 200, max: 900 }), (whole, limit) => excerpt(whole, limit).length <= limit),
    { seed: 4 },
  );
});

function withSqz(script: string | undefined, sqz = true): Fixture {
  const bin = new Fixture(script ? { sqz: `#!/bin/sh\n${script}\n` } : {});
  if (script) chmodSync(bin.path("sqz"), 0o755);
  vi.stubEnv("PATH", `${bin.root}:/usr/bin:/bin`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return new Fixture({}, { sqz });
}

test("a sqz in the workspace is never run, since a sandboxed command could have put it there", async () => {
  withSqz("echo compressed");
  const inside = new Fixture({ "bin/sqz": "#!/bin/sh\necho planted\n" }, { sqz: true });
  chmodSync(inside.path("bin/sqz"), 0o755);
  vi.stubEnv("PATH", `${inside.path("bin")}:${process.env.PATH}`);
  expect((await inside.run("shell", { command: "echo hi" })).output).toMatch(/^compressed/);
});

test("sqz gets the command as one argument and the output on stdin, and its stderr is not shown", async () => {
  const box = withSqz('echo stats >&2; echo "$#|$1|$2|$3|$SQZ_NO_DEDUP|$(cat)"');
  const { output } = await box.run("shell", { command: 'echo "$(echo hi)"; exit 2' });
  expect(output).toMatch(/^3\|compress\|--cmd\|echo "\$\(echo hi\)"; exit 2\|1\|hi\n\[Shortened.*\]\n\[exit code 2\]$/);
  expect((await box.run("read", { path: keptName(output) })).output).toBe("hi\n");
});

test.each([
  ["fails", "echo partial; exit 1", true],
  ["prints nothing", "true", true],
  ["hangs", "exec sleep 60", true],
  ["is not installed", undefined, true],
  ["is not enabled", "echo compressed", false],
])("the raw output is used when sqz %s", async (_name, script, enabled) => {
  expect((await withSqz(script, enabled).run("shell", { command: "echo hi" })).output).toBe("hi\n[exit code 0]");
});
