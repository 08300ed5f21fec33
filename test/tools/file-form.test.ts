import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Fixture, failure } from "./fixture.js";

// biome-ignore format: one case a line
test.each([
  ["a BOM and CRLF", "\ufeffa\r\nb\r\n", "a\nx\ny", "\ufeffa\r\nx\r\ny"],
  ["the same, where the model wrote them too", "\ufeffa\r\n", "\ufeffb\r\nc\n", "\ufeffb\r\nc\r\n"],
  ["LF", "a\n", "b\r\nc\r\n", "b\nc\n"],
  ["each line's own ending in a mixed file", "a\r\nb\nc\r\n", "a\nb\nx\nc\n", "a\r\nb\nx\r\nc\r\n"],
  ["nothing where there is nothing to go by", "a", "b\r\nc\n", "b\r\nc\n"],
])("a rewrite keeps %s", async (_name, present, content, expected) => {
  const box = new Fixture({ a: present });
  await box.run("read", { path: "a" });
  await box.run("write", { path: "a", content });
  expect(box.text("a")).toBe(expected);
});

test("no change mixes encodings, and each message names the cause", async () => {
  const latin = Buffer.from("caf\xe9\ntea\n", "latin1");
  const box = new Fixture({ latin, wide: Buffer.from("\ufefftea\n", "utf16le") });
  expect((await box.run("read", { path: "latin" })).output).toMatch(/^caf\ufffd\ntea\n\[.*encoding is not UTF-8/);
  for (const [name, args] of [
    ["edit", { path: "latin", old: "tea", new: "thé" }],
    ["edit", { path: "latin", old: "caf\ufffd", new: "x" }],
    ["write", { path: "latin", content: "thé" }],
  ]) {
    expect(await box.run(name, args)).toMatchObject(failure("encoding of latin is not UTF-8"));
  }
  expect(readFileSync(box.path("latin"))).toEqual(latin);
  expect(await box.run("read", { path: "wide" })).toMatchObject(failure("UTF-16"));
  expect(await box.run("edit", { path: "wide", old: "t", new: "x" })).toMatchObject(failure("UTF-16"));
});

// biome-ignore format: one case a line
test.each([
  ["a no-break space", "😀 5\u00a0kg, 1\r\nx\r\n", "😀 5 kg, 1\nx", "😀 6 kg, 2\ny", "😀 6\u00a0kg, 2\r\ny\r\n"],
  ["curly quotes and a dash", "a = 'it’s “so” – 1'", `a = 'it's "so" - 1'`, `b = 'it's "so" - 2'`, "b = 'it’s “so” – 2'"],
  ["plain quotes, where old has curly ones", 'say "hi"', "say “hi”", "say “ho”", 'say "ho"'],
])("an edit applies across %s, and keeps the file's characters", async (_name, content, old, replacement, expected) => {
  const box = new Fixture({ a: content });
  expect(await box.run("edit", { path: "a", old, new: replacement })).toMatchObject({ ok: true });
  expect(box.text("a")).toBe(expected);
});

test.each([
  ["a\u200bb", "ab", "U+200B"],
  ["the\u0301 x", "th\u00e9 x", "U+0301"],
  ["a\u00a0b a\u00a0b", "a b", "U+00A0"],
])("where it can't apply, the character is named: %j", async (content, old, name) => {
  expect(await new Fixture({ a: content }).run("edit", { path: "a", old, new: "z" })).toMatchObject(failure(name));
});
