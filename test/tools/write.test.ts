import { chmodSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { builtinTools } from "../../src/tools/builtin.js";
import { textArgument } from "../../src/tools/editing/text-argument.js";
import { writeAtomically } from "../../src/workspace/files/atomic-write.js";
import { call, Fixture, failure, numberedLines } from "./fixture.js";

const LARGE = numberedLines(400);
const replace = call("write", { path: "a", content: "new" });

test("a new file arrives byte for byte, with its folders", async () => {
  const box = new Fixture();
  const content = '  "a\\n" {$&}\r\n\\u0041 😀\n';
  expect((await box.run("write", { path: "x/y/z", content })).output).toBe("Created x/y/z (2 lines).");
  expect(box.text("x/y/z")).toBe(content);
});

test("a read and a write of one file in one step: the write is refused until the next", async () => {
  const box = new Fixture({ a: LARGE });
  const [, refused] = await box.step([call("read", { path: "a" }), replace]);
  expect(refused).toMatchObject(failure("Not written"));
  expect(box.text("a")).toBe(LARGE);
  await box.step([call("read", { path: "./a" }), replace]);
  expect(box.text("a")).toBe("new");
});

test("the refusal shows a small file, which then counts as seen", async () => {
  const box = new Fixture({ a: "keep me\n" });
  expect(await box.step([replace])).toMatchObject([failure(/It holds:\nkeep me\n$/)]);
  expect(await box.step([replace])).toMatchObject([{ ok: true }]);
});

test("pages count once they cover the file", async () => {
  const box = new Fixture({ a: LARGE });
  await box.step([call("read", { path: "a", offset: 201 }), call("read", { path: "a", limit: 199 })]);
  expect(await box.step([replace])).toMatchObject([failure("read all of it")]);
  await box.run("read", { path: "a", offset: 200, limit: 1 });
  expect(await box.step([replace])).toMatchObject([{ ok: true }]);
});

test("a line that was cut, or bytes that aren't UTF-8, never count as seen", async () => {
  for (const content of ["x".repeat(9000), Buffer.from("caf\xe9", "latin1")]) {
    const box = new Fixture({ a: content });
    await box.run("read", { path: "a" });
    expect(await box.step([replace])).toMatchObject([failure("Not written")]);
  }
});

test("a file that changed since it was read is kept", async () => {
  const box = new Fixture({ a: "one" });
  await box.run("read", { path: "a" });
  box.put("a", "two");
  expect(await box.step([replace])).toMatchObject([failure("two")]);
});

test("the model's own write counts, and its edit only of a file that it had seen", async () => {
  const box = new Fixture({ a: LARGE, empty: "" });
  await box.run("edit", { path: "a", old: "line 400", new: "last" });
  expect(await box.step([replace])).toMatchObject([failure("Not written")]);
  await box.run("read", { path: "a" });
  const undoing = await box.step([call("edit", { path: "a", old: "last", new: "end" }), replace]);
  expect(undoing).toMatchObject([{ ok: true }, failure("Not written")]);
  const results = await box.step([
    replace,
    call("write", { path: "a", content: "newer" }),
    call("write", { path: "empty", content: "full" }),
  ]);
  expect(results.map(({ ok }) => ok)).toEqual([true, true, true]);
});

test("a write swaps the file in, keeps its mode and goes through a link", async () => {
  const box = new Fixture({ real: "old" });
  chmodSync(box.path("real"), 0o773);
  symlinkSync("real", box.path("a"));
  const { ino } = statSync(box.path("real"));
  await box.run("read", { path: "real" });
  await box.step([replace]);
  expect(box.text("real")).toBe("new");
  expect(lstatSync(box.path("a")).isSymbolicLink()).toBe(true);
  expect(statSync(box.path("real")).mode & 0o777).toBe(0o773);
  expect(statSync(box.path("real")).ino).not.toBe(ino);
  expect(readdirSync(box.root)).toEqual(["a", "real"]);
});

test("a failed write leaves no temporary file", async () => {
  const box = new Fixture();
  mkdirSync(box.path("folder"));
  expect(() => writeAtomically(box.path("folder"), "x")).toThrow("EISDIR");
  expect(readdirSync(box.root)).toEqual(["folder"]);
});

test.each([
  ["src", "is a folder"],
  ["new/", "names a folder"],
  ["src/a/b", "is a file, not a folder"],
  ["a\0b", "NUL"],
  ["x".repeat(300), "too long"],
])("an unusable path %# is explained", async (path, message) => {
  expect(await new Fixture({ "src/a": "" }).run("write", { path, content: "x" })).toMatchObject(failure(message));
});

test("escaped text is decoded, and ambiguous text refused", async () => {
  const box = new Fixture();
  await box.run("write", { path: "a", content: "\\u003c/parameter> \\\\u0041 \\ud83d\\ude00", escaped: true });
  await box.run("edit", { path: "a", old: "\\u003c/", new: "\\u003c", escaped: true });
  expect(box.text("a")).toBe("<parameter> \\u0041 😀");
  for (const content of ["a\\n", "\\u12", "end\\", "\\ud83d"]) {
    expect((await box.run("write", { path: "b", content, escaped: true })).ok).toBe(false);
  }
  expect(readdirSync(box.root)).toEqual(["a"]);
  expect(JSON.stringify(builtinTools({ escapeFlag: false }))).not.toContain("escaped");
});

test("any text survives escaping", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("\\", "u", "0", "003c", "<", "😀", "\n") }), (text) => {
      expect(textArgument(text.replaceAll("\\", "\\\\").replaceAll("<", "\\u003c"), true)).toBe(text);
    }),
    { seed: 2 },
  );
});
