import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { damageOf } from "../../src/coding/verify/damage.js";
import { UNFILTERED } from "../../src/workspace/secrets/filter.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { Fixture } from "../tools/fixture.js";

function placeOf(box = new Fixture(), env = process.env) {
  return { workspace: box.root, env, signal: new AbortController().signal, secrets: UNFILTERED, lastChangeAt: 0 };
}

test.each([
  ["a.jsx", "export const A = () => <p>Help & support && more</p>;\n"],
  ["a.tsx", "export const A = <T,>(a: T & {}) => <a href='?a&b'>Help & support</a>;\n"],
  ["web/tsconfig.app.json", '{\n  // Strict.\n  "a": [1,],\n}\n'],
  ["a.json", '\ufeff{"a": 1}\r\n'],
  [
    "a.ts",
    "import { d } from 'd';\n@d export class A { constructor(@d private a: Missing) {} }\nenum E { A, B = A }\n",
  ],
  ["a.py", "\ufefftype A[T] = list[T]\r\nmatch A:\r\n    case [a, *b] if a: print(b)\r\n"],
  ["a.py", "from x import *\nanything()\n"],
  ["a.py", "try:\n    unicode\nexcept NameError:\n    pass\ndef f():\n    global g\n    g = 1\nprint(g, __file__)\n"],
  [
    "a.js",
    "/* global A */\nexports.a = typeof B === 'undefined' ? A : B(document, process, describe, later);\nvar later;\n",
  ],
  ["page.js", "fromAnotherScript();\n"],
])("valid code gets no remark: %s %j", async (name, text) => {
  expect(await damageOf(name, undefined, text, placeOf())).toEqual({ dropped: [], unresolved: [] });
});

test.each([
  ["a.py", "def f():\n    a = 1\n    return a\n", "def f():\n    a = 1\n  return a\n", 3],
  ["a.py", "def f():\n    a = 1\n    return a\n", "def f():\n    a = 1\nreturn a\n", 3],
  ["a.py", "if 1:\n    pass\n", "if 1:\npass\n", 2],
  ["a.ipynb", '{\n"cells": []}', '{\n"cells": ["a"b"]}', 2],
  ["a.json", "{}", '{"a": 1,\n}', 2],
  ["tsconfig.json", "// a\n{}", '// a\n{"a" 1}', 2],
  ["a.js", "let a;\n", "let a;\nlet a;\n", 2],
  ["a.ts", "let a;\n", "let a;\nif (a {}\n", 2],
  ["a.go", "package a\n", "package a\nfunc f( {}\n", 2],
])("a break is told at once: %s %j to %j", async (name, before, after, errorLine) => {
  expect((await damageOf(name, before, after, placeOf())).broken).toMatchObject({ errorLine });
});

test("a file that the strict parser never took is judged by a lenient one", async () => {
  expect((await damageOf("a.json", "// a\n{}", '// a\n{"b": 1}')).broken).toBeUndefined();
  expect((await damageOf("a.py", "print 1\n", "print 2\n", placeOf())).broken).toBeUndefined();
  expect((await damageOf("a.py", "print 1\n", "print (2\n", placeOf())).broken).toBeDefined();
});

test("nothing of the project runs", async () => {
  const box = new Fixture({ "bin/python3": "#!/bin/sh\ntouch $0.ran\n" });
  chmodSync(box.path("bin/python3"), 0o755);
  const place = placeOf(box, { ...process.env, PATH: `${box.path("bin")}:${process.env.PATH}` });
  await damageOf("a.py", "", `open(${JSON.stringify(box.path("bin/python3.ran"))}, "w")\n`, place);
  expect(existsSync(box.path("bin/python3.ran"))).toBe(false);
});

test.each([
  ["a.py", "old()\n", "old()\ndef f(a):\n    return math.pi + a + [b for b in a] + b\n", ["math", "b"]],
  ["a.py", "import os\nos.sep\n", "os.sep\n", ["os"]],
  ["a.py", "", "class A:\n    k = 1\n    def f(self): return k\n", ["k"]],
  [
    "a.tsx",
    "",
    "export const A = ({ a }) => { { let b; } return <Card b={b} c={{ a, d }}><div /></Card> };\n",
    ["Card", "b", "d"],
  ],
])("new names that resolve to nothing: %s %j to %j", async (name, before, after, unresolved) => {
  expect((await damageOf(name, before, after)).unresolved).toEqual(unresolved);
});

test("a name that the project gives every file is no fault", async () => {
  const use = "export const a = given;\n";
  const box = new Fixture({ "a.ts": use, "b.ts": use, "env.d.ts": "declare const VERSION: string;\n" });
  const { unresolved } = await damageOf("c.ts", "", "export const c = [given, VERSION, typo];\n", placeOf(box));
  expect(unresolved).toEqual(["typo"]);
});

test("the model is told after its edit", async () => {
  const steps = [
    callText("edit", { path: "a.py", old: "return 3", new: "return math.pi" }),
    callText("edit", { path: "a.py", old: "    return", new: "return" }),
    callText("reply", { text: "Done." }),
  ];
  const { run } = await scriptedAgent(scriptEngine(), steps, {
    files: { "a.py": "def f():\n    a = 1\n    return 3\n" },
  });
  expect((await run()).of("tool_result").map(({ output }) => output)).toEqual([
    "Edited a.py at line 3. a.py now uses math, which it does not define or import.",
    expect.stringMatching(/syntax error near line 3: 'return' outside function/),
  ]);
});
