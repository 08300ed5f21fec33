import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { namedFiles } from "../../src/workspace/named-files.js";
import { tempFolder } from "../support/workspace.js";

const namesIn = async (message, cwd) => (await namedFiles(message, cwd)).map(({ name }) => name);

test("a file is found however a sentence spells it, once, and without its BOM", async () => {
  const cwd = tempFolder({ "src/a.js": "\uFEFFa\r\n", "b.txt": "b", Makefile: "all:", "other.txt": "" });
  expect(await namedFiles("See `./src/a.js`, @src/a.js, the Makefile and (missing.md) b.txt.", cwd)).toMatchObject([
    { name: "src/a.js", text: "a\r\n" },
    { name: "Makefile", text: "all:" },
    { name: "b.txt", text: "b" },
  ]);
});

test("a test brings the code that it imports", async () => {
  const cwd = tempFolder({ "test.mjs": 'import { f } from "./src/f.mjs";', "src/f.mjs": "export const f = 1;" });
  expect(await namedFiles("`node test.mjs` fails.", cwd)).toMatchObject([
    { name: "test.mjs", tests: ["src/f.mjs"] },
    { name: "src/f.mjs", tests: [] },
  ]);
});

test("nothing hidden, binary or outside the workspace is shown", async () => {
  const outside = join(tempFolder({ "key.txt": "secret" }), "key.txt");
  const cwd = tempFolder({ ".env": "secret", "a/.keys/k.txt": "secret", "b.bin": "\0", "ok.txt": "ok" });
  symlinkSync(outside, join(cwd, "out.txt"));
  symlinkSync(".env", join(cwd, "in.txt"));
  expect(await namesIn(`.env a/.keys/k.txt b.bin out.txt in.txt ${outside} a/ ok.txt`, cwd)).toEqual(["ok.txt"]);
});

test("files come whole or not at all: 1,500 bytes in all, and four", async () => {
  const sizes = { "a.txt": 1000, "b.txt": 501, "c.txt": 500, "d.txt": 0, "e.txt": 0, "f.txt": 0 };
  const cwd = tempFolder(Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, "x".repeat(size)])));
  expect(await namesIn(Object.keys(sizes).join(" "), cwd)).toEqual(["a.txt", "c.txt", "d.txt", "e.txt"]);
});
