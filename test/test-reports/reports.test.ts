import fc from "fast-check";
import { expect, test } from "vitest";
import { compareReports } from "../../src/tools/test-reports/compare.js";
import { describeReport } from "../../src/tools/test-reports/describe.js";
import { readRuns, reportOf } from "../../src/tools/test-reports/read-report.js";
import { tempFolder } from "../support/workspace.js";

const STATUS = { "+": "passed", "-": "failed", "?": "skipped", "!": "failed" };

/** From words such as "+a -b ?c !file", which are a pass, a failure, a skip and a load failure. */
function report(words, { listsAll = true, message = (id) => `wrong ${id}` } = {}) {
  const all = words.split(" ").map((word) => [word.slice(1), STATUS[word[0]], word[0] === "!"]);
  const count = (status) => all.filter(([, each]) => each === status).length;
  const failed = all.filter(([, status]) => status === "failed");
  return {
    runner: "runner",
    tests: new Map(listsAll ? all : failed),
    listsAll,
    counts: { passed: count("passed"), failed: count("failed"), skipped: count("skipped") },
    failures: failed.map(([id]) => ({ id, message: message(id), frames: [{ path: "t.py", line: 7 }] })),
    loadFailures: all.filter(([, , load]) => load).map(([id]) => id),
  };
}

test.each([
  ["-a +b", "+a +b", { mended: ["a"] }],
  ["-a +b +c", "-a -b -c", { broken: ["b", "c"], stillFailing: ["a"] }],
  ["-a +b", "+a -b", { mended: ["a"], broken: ["b"] }],
  ["-a +b", "?a +b", { dropped: ["a"] }],
  ["-a +b", "+b", { dropped: ["a"] }],
  ["-a ?b", "-a -b", { broken: ["b"], stillFailing: ["a"] }],
  ["-a +b", "!file", { broken: ["file"], dropped: ["a"] }],
  ["!file +c", "-a +b +c", { mended: ["file"], stillFailing: ["a"] }],
  ["!file", "?a", { dropped: ["file"] }],
  ["+a -b", "+a +b -c", { mended: ["b"], stillFailing: ["c"] }],
])("from %s to %s, whether passes are listed or counted", (before, after, changes) => {
  for (const listsAll of [true, false]) {
    expect(compareReports(report(before, { listsAll }), report(after, { listsAll }))).toEqual({
      ...{ mended: [], broken: [], stillFailing: [], dropped: [] },
      ...changes,
    });
  }
});

test("after a change, what broke comes first, and only an unchanged failure goes without its detail", () => {
  const after = report("+a -b -c -d", { message: (id) => (id === "c" ? "nearly right" : `wrong ${id}`) });
  expect(describeReport(after, 1000, report("-a -b -c +d"))).toBe(
    "FAILED d\n  wrong d\n  at t.py:7\nFAILED c\n  nearly right\n  at t.py:7\n" +
      "Broken by the change: d\nMended: a\nFailing as before: b\nrunner: 3 failed, 1 passed.",
  );
});

test("in little room, both of two long values are seen", () => {
  const message = () => `Not equal\nExpected: ${"a".repeat(3000)}\nReceived: ${"b".repeat(3000)}`;
  expect(describeReport(report("-x", { message }), 700)).toMatch(/Expected: a{100}.*Received: b{100}.*t\.py:7/s);
});

test("a description keeps to its limit, begins with a failure and ends with the counts", () => {
  const text = fc.array(fc.string({ maxLength: 500, size: "max" }), { maxLength: 12 }).map((lines) => lines.join("\n"));
  const failures = fc.array(fc.tuple(fc.nat(300), text), { minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(failures, fc.integer({ min: 400, max: 8000 }), (all, maxChars) => {
      const words = all.map(([length], at) => `-${at}_${"n".repeat(length)}`).join(" ");
      const described = describeReport(report(words, { message: (id) => all[Number.parseInt(id, 10)][1] }), maxChars);
      expect(described.length).toBeLessThanOrEqual(maxChars);
      expect(described).toMatch(/^FAILED 0_.*runner: \d+ failed, 0 passed\.$/s);
    }),
    { seed: 1, numRuns: 60 },
  );
});

const place = () => ({ workspace: tempFolder({}), signal: new AbortController().signal });

test("100,000 tests of one name are read, compared and described", async () => {
  const result = (n) => (n % 2 ? `ok ${n} - same\n` : `not ok ${n} - same\n  ---\n  error: 'got ${n}'\n  ...\n`);
  const text = `${Array.from({ length: 100_000 }, (_, n) => result(n)).join("")}# duration_ms 1`;
  const read = await reportOf(readRuns(text).runs, place());
  expect(read.tests.size).toBe(100_000);
  expect(compareReports(read, read).stillFailing).toHaveLength(50_000);
  expect(describeReport(read, 8000)).toMatch(/^FAILED same\n {2}got 0\n {2}49999 more like it.{1,500}$/s);
});

test("a run whose start is cut away is not taken for a pass", async () => {
  const text = "# tests 3\n# pass 2\n# fail 1\n# duration_ms 1";
  expect(await reportOf(readRuns(text).runs, place())).toMatchObject({ listsAll: false, counts: { failed: 1 } });
});

test.each([
  "adds(shop.CalcTest)  Time elapsed: 0.005 sec  <<< FAILURE!",
  "[ERROR] adds  Time elapsed: 0.005 s  <<< FAILURE!",
  "[ERROR] shop.CalcTest.adds -- Time elapsed: 0.005 s <<< FAILURE!",
])("Surefire's title %j names the same test", (title) => {
  const text = `Running shop.CalcTest\n${title}\nError: no\n\tat shop.CalcTest.adds(CalcTest.java:3)\n\nTests run: 1, Failures: 1, Errors: 0, Skipped: 0`;
  expect(readRuns(text).runs.get("Maven").results).toMatchObject([{ id: "shop.CalcTest.adds", message: "Error: no" }]);
});
