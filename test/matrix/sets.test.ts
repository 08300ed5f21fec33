import { expect, test } from "vitest";
import { parseIds, shortlist } from "../../src/matrix/tasks/choose.js";
import { exercise, find, javascript, jsonLines, names, python, setOf } from "./sets.js";

test("ids and a seed settle the order of a draw, whatever the order of the files", () => {
  const all = setOf(...[0, 1, 2, 3, 4, 5].flatMap((id) => [python(id), javascript(id)]));
  const ids = parseIds("1-2, 5");
  expect(names(shortlist(all, { ids }))).toEqual(["python-1", "js-1", "python-2", "js-2", "python-5", "js-5"]);
  const drawn = (list, drawSeed) => names(shortlist(list, { ids, draw: 3, drawSeed }));
  expect(drawn(all.toReversed(), 7)).toEqual(drawn(all, 7));
  expect(drawn(all, 8)).not.toEqual(drawn(all, 7));
  expect(() => shortlist(all, { ids: parseIds("80-163") })).toThrow("No task has one of these ids");
  expect(["", "5-1", "1-", "a", "1,,2"].map(parseIds)).toEqual(Array(5).fill(undefined));
});

test.each([".", "python", "python/exercises/practice", "python/exercises/practice/*"])("%s finds exercises", (path) => {
  expect(find({ ...exercise("a"), ...exercise("b") }, path)).toHaveLength(2);
});

test("a set with a BOM and CRLF is the same set", () => {
  const files = { ...exercise("a"), "set.jsonl": jsonLines(python(0), javascript(0)) };
  const odd = Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]);
  const content = (tasks) => tasks.map(({ items, promptFor }) => [items, promptFor("x")]);
  expect(content(find(Object.fromEntries(odd)))).toEqual(content(find(files)));
});

test.each([
  [{ "a.jsonl": `${jsonLines(python(0))}{"task_id":` }, /line 2 of .*a.jsonl as JSON/],
  [{ "a.jsonl": "\n" }, /a.jsonl is empty/],
  [{ "a.jsonl": jsonLines(python(0, { task_id: "Go/0" })) }, /only Python and JavaScript/],
  [{ "a.jsonl": jsonLines(python(0, { buggy_solution: undefined })) }, /"buggy_solution" in line 1/],
  [{ "a.jsonl": jsonLines(python(0, { entry_point: "../up" })) }, /"entry_point"/],
  [{ "a.jsonl": jsonLines(python(0), python(0)) }, /Two tasks are named/],
  [exercise("a", { solution: ["a.go"], test: ["a_test.go"] }), /only Python exercises/],
  [exercise("a", { solution: ["gone.py"], test: ["greet_test.py"] }), /Cannot read .*gone.py/],
  [{ "notes.txt": "" }, /No task matches/],
])("a broken set is refused in one line: %#", (files, message) => {
  expect(() => find(files)).toThrow(message);
  expect(() => find(files)).toThrow(/^[^\n]+$/);
});
