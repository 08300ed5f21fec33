import fc from "fast-check";
import { expect, test } from "vitest";
import { failuresFirst } from "../../src/tools/output/failures-first.js";
import { Fixture } from "./fixture.js";

const SEVEN = [1, 2, 3, 4, 5, 6, 7];
const each = (part: (n: number) => string): string => SEVEN.map(part).join("");
const noise = (indent: string, count = 60): string =>
  Array.from({ length: count }, (_, at) => `${indent}step ${at} went by with no error worth a word\n`).join("");

/** Each failure is named case_N, says "wrong N" and lies at line 10N. */
const RUNS = {
  pytest: `${noise("")}===== FAILURES =====\n${each((n) => `_____ case_${n} _____\n\n${noise("    ")}>   check()\nE   wrong ${n}\n\nt.py:10${n}: AssertionError\n--- Captured stdout call ---\n${noise("")}`)}===== 7 failed, totals =====`,
  unittest: `${each((n) => `${"=".repeat(70)}\nFAIL: case_${n} (t.T)\n${"-".repeat(70)}\nTraceback (most recent call last):\n${noise("  ")}  File "t.py", line 10${n}, in f\n    check()\nAssertionError: wrong ${n}\n${noise("- ")}\n`)}${"-".repeat(70)}\nRan 7 tests, totals`,
  "node:test as TAP": `${each((n) => `${noise("# ")}not ok ${n} - case_${n}\n  ---\n  location: 't.js:10${n}:1'\n  error: |-\n    wrong ${n}\n${noise("    ")}  ...\n`)}# totals`,
  "node:test as spec": `${noise("✔ ")}ℹ totals\n\n✖ failing tests:\n\n${each((n) => `test at t.js:10${n}:1\n✖ case_${n} (1ms)\n  Error: wrong ${n}\n${noise("    ")}\n`)}`,
  vitest: `${noise("")}${each((n) => ` FAIL  t.ts > case_${n}\nAssertionError: wrong ${n}\n${noise("+ ")} ❯ t.ts:10${n}:3\n\n⎯⎯⎯⎯⎯[${n}/7]⎯\n\n`)} totals`,
  jest: `FAIL t.js\n${each((n) => `  ● case_${n}\n\n    wrong ${n}\n${noise("    ")}      at f (t.js:10${n}:3)\n\n`)}Tests: totals`,
  mocha: `${noise("    ")}  totals\n  7 failing\n\n${each((n) => `  ${n}) suite\n       case_${n}:\n\n      AssertionError: Not equal:\n\nwrong ${n}\n\n${noise("      ")}      at f (t.js:10${n}:3)\n\n`)}`,
  go: `${each((n) => `${noise("")}--- FAIL: case_${n} (0.00s)\n    t_test.go:10${n}: wrong ${n}\n${noise("        ")}`)}FAIL\ntotals`,
  "go -v": `${each((n) => `=== RUN   fine\n${noise("    ")}--- PASS: fine (0.00s)\n=== RUN   case_${n}\n    t_test.go:10${n}: wrong ${n}\n${noise("        ")}--- FAIL: case_${n} (0.00s)\n`)}FAIL\ntotals`,
  cargo: `${noise("")}failures:\n\n${each((n) => `---- case_${n} stdout ----\n${noise("")}thread 'x' panicked at src/lib.rs:10${n}:9:\nwrong ${n}\n\n`)}failures:\n\ntotals`,
};

test.each(Object.entries(RUNS))("a long run of %s keeps each failure's name, message and place", async (_name, run) => {
  const { output } = await new Fixture({ run }, { maxOutputChars: 4096 }).run("shell", { command: "cat run" });
  for (const n of SEVEN) for (const part of [`case_${n}`, `wrong ${n}`, `10${n}`]) expect(output).toContain(part);
  expect(output).toMatch(/totals.*@output/s);
});

test("a real run of node:test keeps each failure", async () => {
  const source = `for (let n = 1; n <= 200; n++) require("node:test")("case " + n, () => require("node:assert").ok(n % 25, "wrong " + n));`;
  const { output } = await new Fixture({ "t.cjs": source }).run("shell", { command: `"${process.execPath}" t.cjs` });
  for (let n = 25; n <= 200; n += 25) expect(output).toContain(`wrong ${n}`);
  expect(output).toMatch(/^not ok 25 .*fail 8.*Shortened/s);
});

test("a chain of exceptions keeps its first and its last", () => {
  const run = `=== FAILURES ===\n___ t ___\nE   KeyError\n${noise("    ")}E   ValueError\nE   more\n=== 1 failed ===`;
  expect(failuresFirst(run, 1000)).toMatch(/KeyError.*ValueError/s);
});

test("a message after millions of logged lines is kept", () => {
  const run = `---- t stdout ----\n${"1\n2\n".repeat(2e6)}thread 't' panicked at a.rs:1:1:\nboom\n\nfailures:\n`;
  expect(failuresFirst(run, 1000)).toContain("a.rs:1:1:\nboom");
});

test("failures beyond the room are counted", () => {
  expect(failuresFirst("--- FAIL: T (0s)\n    t.go:1: no\n".repeat(100), 2200)).toContain("90 more failures left out");
});

test("the limit always holds", () => {
  const pieces = [
    "\n--- FAIL: T\n",
    "\nnot ok 1\n",
    "\n",
    " a.go:1: ",
    "😀",
    "x".repeat(400),
    "\nFAIL\n",
    "\n  error: ",
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), size: "large" });
  fc.assert(
    fc.property(
      text,
      fc.integer({ min: 200, max: 3000 }),
      (run, limit) => (failuresFirst(run, limit) ?? "").length <= limit,
    ),
    { seed: 5, numRuns: 300 },
  );
});
