import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startCurb } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";

const CHECK = `import { readFileSync } from "node:fs";
const found = readFileSync("answer.txt", "utf8").trim() + "/" + readFileSync(0, "utf8");
if (found !== "42/Done.") { console.log("found " + found); process.exit(1); }`;

/** A folder of tasks, each solved by 42 in answer.txt and the reply "Done.". */
export function benchFolder({ tasks = ["one"], prompt = "Write the answer.", matrix, files = {} } = {}) {
  const taskFiles = tasks.flatMap((name) => [
    [`tasks/${name}/prompt.md`, prompt],
    [`tasks/${name}/check.mjs`, CHECK],
    [`tasks/${name}/files/answer.txt`, "unknown\n"],
  ]);
  const matrixFile = matrix && { "matrix.json": JSON.stringify({ version: 1, ...matrix }) };
  const cwd = tempFolder({ ...Object.fromEntries(taskFiles), ...matrixFile, ...files });
  const home = tempFolder();
  const common = [
    "bench",
    ...(tasks.length > 0 ? ["--tasks", "./tasks"] : []),
    "--out",
    "out",
    "--yes",
    ...(matrix ? ["--matrix", "matrix.json"] : []),
  ];
  const start = (args = [], env = {}) => startCurb([...common, ...args], { cwd, env: { CURB_HOME: home, ...env } });
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  return {
    cwd,
    home,
    common,
    read,
    start,
    run: (args, env) => start(args, env).done,
    cells: () => JSON.parse(read("out/results.json")).cells,
  };
}

/** An outside harness that is a shell script. */
export const script = (name, source, ...args) => ({ name, command: ["sh", "-c", source, "sh", ...args] });

export const SOLVE = "echo 42 > answer.txt; echo Done.";

/** A process that nobody has reaped yet has ended too. */
export function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== "linux" || !readFileSync(`/proc/${Number(pid)}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}
