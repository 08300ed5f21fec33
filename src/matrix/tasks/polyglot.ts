import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { UsageError } from "../../core/errors.js";
import { parseChecked, readText } from "../json-file.js";
import { type Exercise, itemsOf, JUDGED } from "./task.js";

const CONFIG = ".meta/config.json";
const CPU_SECONDS = 30;
/** The parts of the task's text, in order. Only the second is always there. */
const DOCS = ["introduction.md", "instructions.md", "instructions.append.md"];

/** From the set's root, from its Python folder, and from the folder of exercises. */
export const EXERCISE_FOLDERS = ["python/exercises/practice/*", "exercises/practice/*", "*"];

// These names go into a command line and a workspace.
const module = z.string().regex(/^\w+\.py$/, "only Python exercises can be run");
const configSchema = z.object({
  files: z.object({
    solution: z.tuple([module]),
    test: z.array(module).min(1),
    example: z.tuple([z.string().regex(/^\.meta\/\w+\.py$/)]),
  }),
});

const JUDGE = `import unittest

result = unittest.main(module=None, exit=False).result
if result.wasSuccessful() and result.testsRun > 0:
    print("${JUDGED}")
`;

export function isExerciseFolder(folder: string): boolean {
  return existsSync(join(folder, CONFIG));
}

/** An exercise of Aider's polyglot set. Its tests are in the workspace, as in Exercism, and `.meta` is not. */
export function loadExercise(folder: string): Exercise {
  const read = (path: string): string => readText(join(folder, path));
  const { files } = parseChecked(read(CONFIG), join(folder, CONFIG), configSchema, "name the set's own folder");
  const [source] = files.solution;
  const tests = Object.fromEntries(files.test.map((path) => [path, read(path)]));
  const docs = DOCS.map((name) => `.docs/${name}`).filter((path) => existsSync(join(folder, path)));
  if (docs.length === 0) throw new UsageError(`The exercise ${folder} has no .docs/instructions.md: add it.`);
  const instructions = docs.map((path) => read(path).trim());
  return {
    name: `polyglot-python-${basename(folder)}`,
    folder,
    items: [
      ...itemsOf("files/", { [source]: read(source), ...tests }),
      ...itemsOf("solution/", { [source]: read(files.example[0]) }),
      ...itemsOf("judge/", { ...tests, "judge.py": JUDGE }),
    ],
    trial: {
      sources: [source],
      test: ["python3", "-m", "unittest", ...files.test],
      judge: ["python3", "judge.py", ...files.test],
      cpuSeconds: CPU_SECONDS,
      hidden: [folder],
    },
    promptFor: (failingTest) =>
      [
        `${failingTest ? `\`${failingTest}\` fails. ` : ""}Make \`${source}\` do what is described below. Keep the names that it has, use only the standard library, and don't change the tests.`,
        ...instructions,
      ].join("\n\n"),
  };
}
