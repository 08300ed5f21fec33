import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textOf } from "../../src/coding/context/excerpts.js";
import { likelyCode } from "../../src/coding/context/first-message.js";
import { secretFilter } from "../../src/workspace/secrets/filter.js";
import { tempFolder } from "../support/workspace.js";

const namedFiles = async (message, workspace, searched = 0) => {
  const place = { workspace, env: process.env, secrets: secretFilter(), signal: new AbortController().signal };
  const excerpts = await likelyCode(message, { named: 1500, searched }, place);
  return excerpts.map((excerpt) => ({ name: excerpt.file.name, text: textOf(excerpt), tests: excerpt.tests }));
};
const namesIn = async (message, cwd) => (await namedFiles(message, cwd)).map(({ name }) => name);

test("a file is found however a sentence spells it, once, and without its BOM", async () => {
  const cwd = tempFolder({ "src/a.js": "\uFEFFa\r\n", "b.txt": "b", Makefile: "all:", "other.txt": "" });
  expect(await namedFiles("See `./src/a.js`, @src/a.js, the Makefile and (missing.md) b.txt.", cwd)).toMatchObject([
    { name: "src/a.js", text: "a" },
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
  const cwd = tempFolder({
    ".env": "secret",
    "a/.keys/k.txt": "secret",
    "b.bin": "\0",
    "ok.txt": "ok",
    "id_rsa.key": "secret",
  });
  symlinkSync(outside, join(cwd, "out.txt"));
  symlinkSync(".env", join(cwd, "in.txt"));
  expect(await namesIn(`.env a/.keys/k.txt b.bin out.txt in.txt ${outside} a/ id_rsa.key ok.txt`, cwd)).toEqual([
    "ok.txt",
  ]);
});

test("files come whole or not at all: within the room, and six", async () => {
  const sizes = {
    "a.txt": 1000,
    "b.txt": 501,
    "c.txt": 500,
    "d.txt": 0,
    "e.txt": 0,
    "f.txt": 0,
    "g.txt": 0,
    "h.txt": 0,
  };
  const cwd = tempFolder(Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, "x".repeat(size)])));
  expect(await namesIn(Object.keys(sizes).join(" "), cwd)).toEqual([
    "a.txt",
    "c.txt",
    "d.txt",
    "e.txt",
    "f.txt",
    "g.txt",
  ]);
});

test("a search adds the files that a message is likely about, and of a large one the function that it names", async () => {
  const filler = Array.from({ length: 200 }, (_, at) => `def other${at}():\n    pass\n`).join("");
  const cwd = tempFolder({
    "conf/queue.ini": "port = 1\n",
    "conf/web.ini": "port = 2\n",
    ".env": "queue port",
    "big.py": `${filler}def parse_row(row):\n    return row\n${filler}`,
  });
  expect((await namedFiles("Which port has the queue?", cwd, 1000)).map(({ name }) => name)).toEqual([
    "conf/queue.ini",
    "conf/web.ini",
  ]);
  expect(await namedFiles("Fix parse_row.", cwd, 1000)).toMatchObject([
    { name: "big.py", text: "def parse_row(row):\n    return row" },
  ]);
});
