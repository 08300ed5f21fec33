import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planEdit } from "../../src/tools/editing/plan-edit.js";
import { Fixture, failure, numberedLines } from "./fixture.js";

// biome-ignore format: one case a line
test.each([
  ["replacement patterns stay text", "a = 1\n", "1", "$& $1 $$", "a = $& $1 $$\n"],
  ["an LF edit on CRLF with a BOM", "\ufeffa\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "\ufeffx\r\ny\r\nz\r\nc\r\n"],
  ["lines added to a last line with no ending", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["mixed endings elsewhere", "a\nb\r\nc\r\nd\n", "b\nc", "x\ny", "a\nx\r\ny\r\nd\n"],
  ["an exact match beats loose ones", "a  b\na b\n", "a b", "c", "a  b\nc\n"],
  ["spacing within a line", "x  = 1  \nf(a,   b) ;  y\n", "f(a, b)", "g()", "x  = 1  \ng() ;  y\n"],
  ["spaces for tabs", "\tif x:\n\t\ty\n\tz\n", "    if x:\n        y", "    if x:\n        if w:\n            y", "\tif x:\n\t\tif w:\n\t\t\ty\n\tz\n"],
  ["a dedented block", "class A:\n    def f():\n        pass\n", "def f():\n    pass", "def f():\n    a\n\ndef g():\n    b", "class A:\n    def f():\n        a\n\n    def g():\n        b\n"],
  ["half the indentation on one line", "def f():\n    return 1\n", "  return 1", "  x = 1\n  return x", "def f():\n    x = 1\n    return x\n"],
  ["text copied from the first word on", "  if x:\n    a  = 1\n", "if x:\n    a = 1", "if y:\n    a = 1\n  b", "  if y:\n    a = 1\n  b\n"],
  ["flattened lines, changed one for one", "if x:\n    a\nb\n", "if x:\na\nb", "if y:\nc\nd", "if y:\n    c\nd\n"],
  ["new text in the file's own indentation", "if x:\n    a  = 1\n", "a = 1", "    a = 2\n    b", "if x:\n    a = 2\n    b\n"],
  ["a match from mid-line", "x = f(\n\ta)\n", "f(\n  a)", "g(\n  a,\n  b)", "x = g(\n\ta,\n\tb)\n"],
  ["a deleted line", "a\r\n\tb  c\r\nd\r\n", "  b c\n", "", "a\r\nd\r\n"],
  ["a final newline that the file lacks", "a\nb", "b\n", "c\n", "a\nc"],
  ["several lines written as one", "def f():\r\n    return 1\r\n", "def f(): return 1", "def f(): return 2 + x", "def f():\r\n    return 2 + x\r\n"],
  ["one line written as several", "f(a, b)\n", "f(a,\n  b)", "g(a,\n  b)", "g(a, b)\n"],
  ["JSON without the file's spaces", '{ "a": { "n": 3 }, "b": { "n": 3 } }\n', '"b":{"n":3}', '"b":{"n":5}', '{ "a": { "n": 3 }, "b": { "n": 5 } }\n'],
  ["a whole line with spaces that the file lacks", "x\r\nf(a,b);\r\n", "f( a, b );\n", "g( a, b );\n", "x\r\ng(a,b);\r\n"],
  ["a word added before a bracket", "f( a)\n", "f(a)", "f(a or b)", "f( a or b)\n"],
  ["a word in place of a bracket", "(a, b)\n", "(a,b)", "not a,b)", "not a, b)\n"],
  ["letters whose bytes look like blanks", "voilà  à\n", "voilà à", "là", "là\n"],
])("%s", async (_name, content, old, replacement, expected) => {
  const box = new Fixture({ a: content });
  expect(await box.run("edit", { path: "a", old, new: replacement })).toMatchObject({ ok: true });
  expect(box.text("a")).toBe(expected);
});

test.each([
  ["two matches", "x\ny\nx\n", "x", "z", "at lines 1, 3"],
  ["two loose matches", "\n a  b\n\ta\tb\n", "a b", "z", "at lines 2, 3"],
  ["overlapping matches", "x\nx\nx\n", "x\nx", "z", "at lines 1, 2"],
  ["a loose match inside a word", "max = 10\n", "x  = 1", "y", "not found"],
  ["indentation that can't be worked out", "if x:\n    a\n", "if x:\na", "if x:\na\nb", "indented differently"],
  ["a whole line inside a longer one", "y = x = 1 + 3\n", "x = 1\n", "x = 2\n", "not found"],
  [
    "rewrapped, with words added at a line break",
    "x = 1\nreturn x\n",
    "x = 1 return x",
    "x = 1 + 2 return x",
    "not found",
  ],
  ["rewrapped, with a change across a line break", "a b\nc d\n", "a b c d", "a x y d", "not found"],
  ["respaced, and there twice", "f( a )\nf( a)\n", "f(a)", "f(b)", "Not edited"],
  ["respaced, with words run together", "let x = f( a )\n", "letx = f(a)", "letx = f(b)", "not found"],
  ["respaced, a whole line inside a longer one", "f( a ) + 1\n", "f(a)\n", "f(b)\n", "not found"],
  ["rewrapped, and there twice", "a\nb\na\nb\n", "a b", "a c", "Not edited"],
  ["a backwards edit", "port = 80\n", "port = 90", "port = 80", "which holds:\nport = 80\n"],
  ["no change", "a", "a", "a", "old and new are the same"],
  ["a change that the file already has", "a b", "a  b", "a b", "would change nothing"],
  ["an empty old", "a", "", "b", "old is empty"],
  ["a binary file", "a\0", "a", "b", "binary"],
])("refused: %s", async (_name, content, old, replacement, message) => {
  const box = new Fixture({ a: content });
  expect(await box.run("edit", { path: "a", old, new: replacement })).toMatchObject(failure(message));
  expect(box.text("a")).toBe(content);
});

test("a miss in a large file shows the nearest text", async () => {
  const box = new Fixture({ a: `${numberedLines(300)}const timeout = 30;\n${numberedLines(300)}` });
  const { output } = await box.run("edit", { path: "a", old: "let timeout = 10", new: "x" });
  expect(output).toMatch(/from line 299:\nline 299\nline 300\nconst timeout = 30;\nline 1\nline 2$/);
});

test("a miss in a very long line shows the part that was meant", async () => {
  const filler = "var a=1;".repeat(5000);
  const box = new Fixture({ a: `${filler}function target(q){}${filler}` });
  expect(await box.run("edit", { path: "a", old: "function target(z)", new: "x" })).toMatchObject(failure("target(q)"));
});

test("millions of near misses are given up quickly", () => {
  const began = performance.now();
  expect(planEdit("a".repeat(5 << 20), ` ${"a".repeat(5000)}`, "x").matches).toEqual([]);
  expect(performance.now() - began).toBeLessThan(5000);
});

test("bytes that aren't UTF-8 survive", async () => {
  const box = new Fixture({ a: Buffer.from("caf\xe9\nx = 1\n\xff\xa0", "latin1") });
  await box.run("edit", { path: "a", old: "x = 1", new: "x = 2" });
  expect(readFileSync(box.path("a"), "latin1")).toBe("caf\xe9\nx = 2\n\xff\xa0");
});

test.each([
  ["a\nb\n", "b", "c", "a\nc\n"],
  ["a\nb\n", "a\n", "a\nadded\n", "a\nadded\nb\n"],
  ["a\nb\n", "a\nb", "a", "a\n"],
])("a repeated edit %# is already applied, until it is undone", async (content, old, replacement, expected) => {
  const box = new Fixture({ a: content });
  const edit = async (): Promise<string> => (await box.run("edit", { path: "a", old, new: replacement })).output;
  await edit();
  expect(await edit()).toContain("already applied");
  expect(box.text("a")).toBe(expected);
  box.put("a", content);
  expect(await edit()).toContain("Edited");
});

test("however old is spaced, only the matched lines change, and they keep the file's indentation", () => {
  const depths = fc.array(fc.nat(3), { minLength: 1, maxLength: 5 });
  const unit = fc.constantFrom("\t", "  ", "    ");
  fc.assert(
    fc.property(depths, unit, unit, fc.constantFrom("\n", "\r\n"), (levels, real, typed, ending) => {
      const block = (indent: string, word: string, gap: string, eol: string): string =>
        levels.map((level, at) => `${indent.repeat(level + 1)}${word}${gap}${at}`).join(eol);
      const around = (middle: string): string => ` top \n\r\n${middle}${ending}\tend  \n`;
      const text = around(block(real, "old", " ", ending));
      const { splice } = planEdit(text, block(typed, "old", "  ", "\n"), block(typed, "new", " ", "\n"));
      expect(splice && text.slice(0, splice.start) + splice.inserted + text.slice(splice.end)).toBe(
        around(block(real, "new", " ", ending)),
      );
    }),
    { seed: 3, numRuns: 300 },
  );
});
