import { z } from "zod";
import { readRows } from "./json-lines.js";
import { type Exercise, itemsOf, JUDGED } from "./task.js";

const CPU_SECONDS = 5;
/** A file that belongs to no known set ends up here too. */
const FIX = "give HumanEvalPack's file for Python or JavaScript, or one of another set that docs/bench.md lists";

const rowSchema = z.object({
  task_id: z.string().regex(/^(Python|JavaScript)\/\d+$/, "only Python and JavaScript tasks can be run"),
  entry_point: z.string().regex(/^\w+$/, "not the name of a function"),
  prompt: z.string(),
  declaration: z.string(),
  buggy_solution: z.string(),
  canonical_solution: z.string(),
  example_test: z.string(),
  test: z.string(),
});
type Row = z.infer<typeof rowSchema>;

/** The set has bare fragments. These make a module and a test script of them, as a project would hold them. */
interface Language {
  readonly label: string;
  readonly program: string;
  readonly extension: string;
  module(code: string, row: Row): string;
  script(test: string, row: Row): string;
  readonly sayJudged: string;
}

const PYTHON: Language = {
  label: "python",
  program: "python3",
  extension: ".py",
  module: (code) => `${code}\n`,
  script: (test, row) => `from ${row.entry_point} import *\n\n\n${test}\n`,
  sayJudged: `print("${JUDGED}")`,
};

function declaredNames({ declaration }: Row): string {
  return Array.from(declaration.matchAll(/^(?:const|function) +(\w+)/gm), ([, name]) => name).join(", ");
}

const JAVASCRIPT: Language = {
  label: "js",
  program: "node",
  extension: ".js",
  module: (code, row) => `${code}\n\nmodule.exports = { ${declaredNames(row)} }\n`,
  // A failed console.assert only prints.
  script: (test, row) =>
    `const assert = require("node:assert")\nconst { ${declaredNames(row)} } = require("./${row.entry_point}.js")\n\n${test.replaceAll("console.assert", "assert")}\n`,
  sayJudged: `console.log("${JUDGED}")`,
};

/** One of HumanEvalPack's files, which have a line a task. */
export function loadHumanEvalFix(path: string): Exercise[] {
  return readRows(path, rowSchema, FIX).map((row) => exerciseOf(row, path));
}

function exerciseOf(row: Row, path: string): Exercise {
  const [family, id] = row.task_id.split("/");
  const { label, program, extension, module, script, sayJudged } = family === "Python" ? PYTHON : JAVASCRIPT;
  const [source, test, judge] = [row.entry_point + extension, `test${extension}`, `judge${extension}`];
  const sourceWith = (body: string) => ({ [source]: module((row.prompt + body).trim(), row) });
  const example = row.example_test.trim();
  const testFile = example ? { [test]: script(example, row) } : {};
  return {
    name: `humanevalfix-${label}-${id}`,
    id: Number(id),
    folder: path,
    items: [
      ...itemsOf("files/", { ...sourceWith(row.buggy_solution), ...testFile }),
      ...itemsOf("solution/", sourceWith(row.canonical_solution)),
      ...itemsOf("judge/", { ...testFile, [judge]: script(`${row.test.trim()}\n${sayJudged}`, row) }),
    ],
    trial: {
      sources: [source],
      test: example ? [program, test] : undefined,
      judge: [program, judge],
      cpuSeconds: CPU_SECONDS,
      hidden: [path],
    },
    promptFor: (failingTest) =>
      failingTest
        ? `\`${failingTest}\` fails. Fix the bug in \`${source}\`, and don't change the test.`
        : `There is a bug in \`${source}\`. Fix it.`,
  };
}
