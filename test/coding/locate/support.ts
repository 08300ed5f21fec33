import { expect } from "vitest";
import { locateFromFailure } from "../../../src/coding/locate/from-failure.js";
import { rerunFor } from "../../../src/coding/locate/rerun.js";
import { shellTool } from "../../../src/tools/shell.js";
import { Toolbox } from "../../../src/tools/toolbox.js";
import { Jobs } from "../../../src/workspace/process/jobs.js";
import { secretFilter } from "../../../src/workspace/secrets/filter.js";
import { tempFolder } from "../../support/workspace.js";

export function placeWith(files, secrets = secretFilter()) {
  const signal = new AbortController().signal;
  return { workspace: tempFolder(files), env: process.env, secrets, signal, lastChangeAt: -Infinity };
}

/** Runs the check, and gives its failure and a `rerun` that keeps each of its scripts in `scripts`. */
export async function failureOf(command, { workspace, secrets, signal }, shell = shellTool(false, new Jobs())) {
  const permissions = { yes: false, allow: [] };
  const toolbox = new Toolbox({ tools: [shell], workspace, secrets, permissions, warn: () => {} });
  const failure = { command, task: "Fix it." };
  const check = { onReport: (report) => Object.assign(failure, { report }) };
  const run = (args, context) => shell.run(args, { ...context, check });
  Object.assign(failure, await toolbox.runUnasked({ ...shell, run }, { command }, signal));
  const scripts = [];
  const rerun = (script, seconds) => {
    scripts.push(script);
    return rerunFor(command, shell, toolbox, signal)(script, seconds);
  };
  return { failure, rerun, scripts };
}

export const labels = (locations) => locations.map(({ path, name }) => (name ? `${name} in ${path}` : path));

export const FILLER = Array.from({ length: 300 }, (_, at) => `def other${at}():\n    pass\n`).join("");

export const SHAPES = `class Square:
    def area(self):
        return self.side ** 2
${FILLER}class Triangle:
    def area(self):
        return self.base * self.height
`;

export async function locateFailure(command, place, shell) {
  const { failure, rerun } = await failureOf(command, place, shell);
  expect(failure.ok, failure.output).toBe(false);
  return locateFromFailure(failure, rerun, place);
}

// The fault is on line 3, which no frame and no test names. A passing test runs the rest of its function.
export const PYTHON = {
  "src/shop/__init__.py": "from .cart import total\n",
  "src/shop/rates.py":
    "def rebate(n):\n    if n > 9:\n        return -1\n    return 0\n\ndef unused():\n    return 1\n",
  "src/shop/cart.py": "from .rates import rebate\n\ndef total(n):\n    return n - rebate(n)\n",
  "tests/test_shop.py": `import unittest
from shop import total

class Shop(unittest.TestCase):
    def test_many(self):
        self.assertEqual(total(10), 9)

    def test_one(self):
        self.assertEqual(total(1), 1)
`,
};
