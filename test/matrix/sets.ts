import { findTasks } from "../../src/matrix/tasks/find.js";
import { tempFolder } from "../support/workspace.js";

/** A task in HumanEvalPack's layout: `double`, whose bug the example shows unless a body says otherwise. */
export const python = (id, fields = {}) => ({
  task_id: `Python/${id}`,
  entry_point: "double",
  prompt: 'from typing import List\n\n\ndef double(n: int) -> int:\n    """ Twice n. """\n',
  declaration: "def double(n):\n",
  buggy_solution: "    return n + 2\n",
  canonical_solution: "    return n * 2\n",
  example_test: "def check(double):\n    assert double(3) == 6\ncheck(double)\n",
  test: "def check(double):\n    assert double(50) == 100\ncheck(double)",
  ...fields,
});

export const javascript = (id, fields = {}) => ({
  task_id: `JavaScript/${id}`,
  entry_point: "double",
  prompt: "/* Twice n. */\nconst double = (n) => {\n",
  declaration: "\nconst double = (n) => {\n",
  buggy_solution: "  return n + 2\n}\n",
  canonical_solution: "  return n * 2\n}\n",
  example_test: "console.assert(double(3) === 6)\n",
  test: "console.assert(double(50) === 100)\n",
  ...fields,
});

export const jsonLines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** The files of one exercise in the polyglot set's layout. */
export function exercise(name, files = { solution: ["greet.py"], test: ["greet_test.py"] }) {
  const test = `import unittest\nfrom greet import greet\nclass GreetTest(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(greet(), "hi")\n`;
  const content = {
    ".meta/config.json": JSON.stringify({ files: { ...files, example: [".meta/example.py"] } }),
    ".meta/example.py": 'def greet():\n    return "hi"\n',
    ".docs/instructions.md": "# Instructions\n\nSay hi.\n",
    ".docs/instructions.append.md": "In small letters.\n",
    "greet.py": "def greet():\n    pass\n",
    "greet_test.py": test,
  };
  return Object.fromEntries(
    Object.entries(content).map(([path, text]) => [`python/exercises/practice/${name}/${path}`, text]),
  );
}

export const find = (files, pattern = ".") => findTasks([pattern], tempFolder(files));
export const setOf = (...rows) => find({ "set.jsonl": jsonLines(...rows) });
export const names = (tasks) => tasks.map(({ name }) => name.replace("humanevalfix-", ""));

/** A task in CanItEdit's layout. */
export const edit = (id, fields = {}) => ({
  id,
  before: "def double(n):\n    return n * 2",
  after: "def double(n):\n    return n * 2\n\ndef triple(n):\n    return n * 3",
  tests: "import inspect\nassert triple(double(1)) == 6 and inspect.getsource(double)",
  instruction_descriptive: "Add `triple`.",
  taxonomy: { libraries: [] },
  ...fields,
});
