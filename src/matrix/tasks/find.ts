import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import fastGlob from "fast-glob";
import { UsageError } from "../../core/errors.js";
import { isRecord, parseJson } from "../../core/json.js";
import { readText } from "../json-file.js";
import { loadCanItEdit } from "./canitedit.js";
import { loadHumanEvalFix } from "./humanevalfix.js";
import { EXERCISE_FOLDERS, isExerciseFolder, loadExercise } from "./polyglot.js";
import { loadSweBench } from "./swebench.js";
import { loadSweSmith } from "./swesmith.js";
import type { UnprovedTask } from "./task.js";
import { isTaskFolder, loadTaskFolder } from "./task-folder.js";

const SHIPPED_TASKS = fileURLToPath(new URL("../../../bench/tasks", import.meta.url));
const COMMA_OUTSIDE_BRACES = /,(?![^{]*\})/;
/** By a key that only that set's rows have. */
const SETS = { bug_patch: loadSweSmith, problem_statement: loadSweBench, instruction_descriptive: loadCanItEdit };

/** Each pattern matches shipped tasks by name, or else paths: tasks, folders of tasks, or public sets. Runs nothing. */
export function findTasks(patterns: readonly string[], cwd: string): UnprovedTask[] {
  const paths = patterns
    .flatMap((list) => list.split(COMMA_OUTSIDE_BRACES))
    .flatMap((pattern) => matchPaths(pattern.trim(), cwd));
  const tasks = [...new Set(paths)].flatMap(load);
  const names = new Set<string>();
  for (const { name, folder } of tasks) {
    if (names.has(name)) throw new UsageError(`Two tasks are named "${name}": rename ${folder}.`);
    names.add(name);
  }
  return tasks;
}

function load(path: string): UnprovedTask | UnprovedTask[] {
  if (isTaskFolder(path)) return loadTaskFolder(path);
  if (isExerciseFolder(path)) return loadExercise(path);
  const first = parseJson(readText(path).trimStart().split("\n", 1)[0] as string);
  const [, loadSet = loadHumanEvalFix] = Object.entries(SETS).find(([key]) => isRecord(first) && key in first) ?? [];
  return loadSet(path);
}

function glob(pattern: string | string[], cwd: string): string[] {
  return fastGlob.sync(pattern, { cwd, onlyFiles: false, absolute: true, suppressErrors: true }).sort();
}

function matchPaths(pattern: string, cwd: string): string[] {
  if (pattern === "")
    throw new UsageError('A task pattern is empty: give a name, a folder, or "*" for all shipped tasks.');
  const shipped = /^\.|\//.test(pattern) ? [] : glob(pattern, SHIPPED_TASKS).filter(isTaskFolder);
  if (shipped.length > 0) return shipped;

  const literal = resolve(cwd, pattern);
  const matches = existsSync(literal) ? [literal] : glob(pattern, cwd);
  // A folder of curb's own tasks may hold data that looks like a set.
  const own = matches.flatMap((path) => (isTaskFolder(path) ? path : glob("*", path).filter(isTaskFolder)));
  const found = own.length > 0 ? own : matches.flatMap(setsAt);
  if (found.length > 0) return found;
  throw new UsageError(
    `No task matches "${pattern}": name one in ${SHIPPED_TASKS}, a folder with a prompt.md and a check.mjs, a public set's .jsonl files, or the polyglot set's Python exercises.`,
  );
}

function setsAt(path: string): string[] {
  if (statSync(path).isFile()) return path.endsWith(".jsonl") ? [path] : [];
  return [...[path, ...glob(EXERCISE_FOLDERS, path)].filter(isExerciseFolder), ...glob("*.jsonl", path)];
}
