import { z } from "zod";
import { readRows } from "./json-lines.js";
import { type Exercise, itemsOf, JUDGED } from "./task.js";

/** A task's own name could be that of a module in Python's library, which it would then hide. */
const SOURCE = "main.py";

/** The set's tests run as the end of the program's own file, and some read that file's text. */
const JUDGE = `import os, sys

with open("judged.py", "wb") as program:
    for part in ["${SOURCE}", "hidden_tests.py"]:
        with open(part, "rb") as text:
            program.write(text.read() + b"\\n")
os.execv(sys.executable, [sys.executable, "judged.py"])
`;

const READS_CLOCK = /^[ \t]*(import|from) time(it)?\b/m;

const rowSchema = z.object({
  id: z.int().min(0),
  before: z.string(),
  after: z.string(),
  tests: z.string(),
  instruction_descriptive: z.string().trim().min(1),
  taxonomy: z.object({ libraries: z.array(z.string()) }),
});

/** CanItEdit's tasks: one file, an instruction, and tests that the model never sees. */
export function loadCanItEdit(path: string): Exercise[] {
  return readRows(path, rowSchema, "give CanItEdit's file, with a line a task").map((row) => ({
    name: `canitedit-${row.id}`,
    id: row.id,
    folder: path,
    // Otherwise a draw would depend on what is installed, or on how busy the machine is.
    drawable: row.taxonomy.libraries.length === 0 && !READS_CLOCK.test(row.tests),
    items: [
      ...itemsOf("files/", { [SOURCE]: row.before }),
      ...itemsOf("solution/", { [SOURCE]: row.after }),
      ...itemsOf("judge/", { "judge.py": JUDGE, "hidden_tests.py": `${row.tests}\nprint("${JUDGED}")\n` }),
    ],
    trial: { sources: [SOURCE], judge: ["python3", "judge.py"], cpuSeconds: 60, memoryGb: 4, hidden: [path] },
    promptFor: () => `Change \`${SOURCE}\` as follows.\n\n${row.instruction_descriptive}`,
  }));
}
