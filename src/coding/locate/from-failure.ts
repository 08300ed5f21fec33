import { importedFiles, isTestFile } from "../../workspace/files/tested-code.js";
import type { Place } from "../../workspace/place.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import { pathsIn } from "../context/mentions.js";
import { rankByCoverage } from "./coverage.js";
import { type FailedCheck, failureText, type Stack, stacksOf } from "./failing-tests.js";
import { matchText } from "./from-task.js";
import { lastChange } from "./last-change.js";
import { sourcesInTime } from "./likely-files.js";
import type { Location, SuspectLine } from "./location.js";
import { isOwnCode, type Part, type PartedFile, PartedFiles } from "./parts.js";
import type { Rerun } from "./rerun.js";
import { SMALL_FILE_CHARS } from "./show.js";

const MAX_LOCATIONS = 10;
const MAX_COVERED_FILES = 30;
const MAX_REACHED_FILES = 16;
const PROBED_GRAMMARS = ["python", "javascript", "typescript", "tsx"];

/** The most that each kind of evidence adds to a suspect's score. Where there is coverage, the rest settles its ties. */
const WEIGHTS = { coverage: 1, namedFile: 0.3, frame: 0.15, words: 0.15, changed: 0.1, reached: 0.01 };

/** One reason to suspect a part. */
interface Clue {
  readonly part: Part | undefined;
  /** From 0 to 1. */
  readonly strength: number;
  readonly why: string;
  readonly lines?: readonly SuspectLine[];
}

type Evidence = Partial<Record<keyof typeof WEIGHTS, readonly Clue[]>>;

/** The definitions that a failing check is most likely due to, best first. None is in a test. */
export async function locateFromFailure(failure: FailedCheck, rerun: Rerun, place: Place): Promise<Location[]> {
  const { command, task } = failure;
  const files = new PartedFiles(place);
  const stacks = stacksOf(failure, place.workspace);
  const reached = await reachedFrom(
    [...stacks.flat().map(({ path }) => path), ...pathsIn(`${command} ${task}`)],
    files,
  );
  const scripts = await scriptsOf(command, files);
  const isTest = (path: string): boolean => isTestFile(path) || scripts.includes(path);
  const tests = reached.map(({ file }) => file.name).filter(isTest);
  const code = reached.filter(({ file }) => !isTest(file.name));
  const named = code.filter(({ file }) => pathsIn(task).includes(file.name));
  const isInDoubt = !(await hasOneDefinition(code, isTest, place));

  const isTraced = isInDoubt && mayRunProbedCode(reached);
  const suspects = weigh({
    frame: await frameClues(stacks, files),
    coverage: isTraced ? await coverageClues(failure, rerun, files) : [],
    changed: isInDoubt ? await changeClues(rerun, files) : [],
    words: await wordClues([await failureText(failure, stacks, isTest, files), ...tests].join("\n"), files),
    namedFile: named.flatMap((file) => cluesFor(file, "the task names its file")),
    reached: code.flatMap((file) => cluesFor(file, "the check loads its file")),
  });
  // A script that the check runs may be the program itself, so it stays a suspect, after the code that it calls.
  const isScript = ({ path }: Location): number => Number(scripts.includes(path));
  return suspects.sort((a, b) => isScript(a) - isScript(b)).slice(0, MAX_LOCATIONS);
}

/** Adds up the strongest clue of each kind, for each part and each of its lines. The clue that counts most says why. */
function weigh(evidence: Evidence): Location[] {
  const suspects = new Map<Part, { score: number; most: number; why: string; lines: Map<number, number> }>();
  for (const [kind, clues] of Object.entries(evidence)) {
    const weight = WEIGHTS[kind as keyof Evidence];
    const counted = new Set<Part | string>();
    const isFirst = (key: Part | string): boolean => counted.size < counted.add(key).size;
    for (const { part, strength, why, lines = [] } of clues.toSorted((a, b) => b.strength - a.strength)) {
      if (!part || !isOwnCode(part.file.name)) continue;
      const suspect = suspects.get(part) ?? { score: 0, most: 0, why, lines: new Map() };
      suspects.set(part, suspect);
      if (isFirst(part)) suspect.score += strength * weight;
      if (strength * weight > suspect.most) [suspect.most, suspect.why] = [strength * weight, why];
      for (const { line, score } of lines) {
        if (isFirst(`${line}:${part.file.name}`))
          suspect.lines.set(line, (suspect.lines.get(line) ?? 0) + score * weight);
      }
    }
  }
  return [...suspects]
    .sort(([, a], [, b]) => b.score - a.score)
    .map(([{ file, declaration }, { why, lines, score }]) => ({
      path: file.name,
      name: declaration?.qualifiedName,
      why,
      score,
      lines: [...lines].map(([line, score]) => ({ line, score })).sort((a, b) => b.score - a.score || a.line - b.line),
    }));
}

function frameClues(stacks: readonly Stack[], files: PartedFiles): Promise<Clue[]> {
  const clues = stacks.flatMap((stack) =>
    stack.map(async ({ path, line }, depth) => ({
      part: await files.partAt(path, line),
      strength: 1 / (1 + depth),
      why: "the failure points to it",
      lines: [{ line, score: 1 / (1 + depth) }],
    })),
  );
  return Promise.all(clues);
}

async function coverageClues(failure: FailedCheck, rerun: Rerun, files: PartedFiles): Promise<Clue[]> {
  const covered = await rankByCoverage(failure, rerun);
  const best = covered[0]?.lines[0]?.score ?? 1;
  const clues: Clue[] = [];
  for (const { path, lines } of covered.slice(0, MAX_COVERED_FILES)) {
    const { byLine = [] } = (await files.open(path)) ?? {};
    for (const each of lines) {
      const why = each.score === 1 ? "only failing tests run it" : "the failing tests run it";
      clues.push({ part: byLine[each.line - 1], strength: each.score / best, why, lines: [each] });
    }
  }
  return clues;
}

async function changeClues(rerun: Rerun, files: PartedFiles): Promise<Clue[]> {
  const clues: Clue[] = [];
  for (const { path, from, to } of await lastChange(rerun, files.place.workspace)) {
    for (const part of (languageOf(path) && (await files.open(path))?.parts) || []) {
      const lines = part.lines.filter((line) => line >= from && line <= to).map((line) => ({ line, score: 1 }));
      if (lines.length > 0) clues.push({ part, strength: 1, why: "it changed last", lines });
    }
  }
  return clues;
}

async function wordClues(text: string, files: PartedFiles): Promise<Clue[]> {
  const matches = await matchText(text, files);
  return matches.map(({ part, score, named }) => ({
    part,
    strength: score / (matches[0]?.score ?? 1),
    why: named ? "the task or the test names it" : "it has the failure's words",
  }));
}

/** For each function of a file, or for the whole of one that has none. */
function cluesFor({ parts }: PartedFile, why: string): Clue[] {
  const functions = parts.filter(({ isFunction }) => isFunction);
  return (functions.length > 0 ? functions : parts.slice(0, 1)).map((part) => ({ part, strength: 1, why }));
}

/** Those of the paths that are files, and then what they import, nearest first. */
async function reachedFrom(paths: readonly string[], files: PartedFiles): Promise<PartedFile[]> {
  const reached = new Map<string, PartedFile>();
  const queue = new Set(paths);
  for (const path of queue) {
    if (reached.size === MAX_REACHED_FILES) break;
    const opened = await files.open(path);
    if (!opened) continue;
    const { name, target, text } = opened.file;
    reached.set(name, opened);
    for (const imported of await importedFiles(target, text, files.place.workspace)) queue.add(imported);
  }
  return [...reached.values()];
}

/** The files that a command names and that import others of the workspace, as `python check.py` does. */
async function scriptsOf(command: string, files: PartedFiles): Promise<string[]> {
  const scripts: string[] = [];
  for (const path of pathsIn(command)) {
    const { file } = (await files.open(path)) ?? {};
    if (file && (await importedFiles(file.target, file.text, files.place.workspace)).length > 0)
      scripts.push(file.name);
  }
  return scripts;
}

/** Whether the whole workspace, tests aside, holds no function but one short one that the failure has reached. */
async function hasOneDefinition(
  code: readonly PartedFile[],
  isTest: (path: string) => boolean,
  place: Place,
): Promise<boolean> {
  const [only, other] = code.flatMap(({ file }) => file.outline?.functions ?? []);
  if (!only || other || only.end - only.start > SMALL_FILE_CHARS) return false;
  const isSeen = (path: string): boolean => isTest(path) || code.some(({ file }) => file.name === path);
  return (await sourcesInTime(place))?.every(({ path }) => !isOwnCode(path) || isSeen(path)) ?? false;
}

/** False where all the source that the failure leads to is in languages that have no probe. */
function mayRunProbedCode(reached: readonly PartedFile[]): boolean {
  const grammars = reached.flatMap(({ file }) => languageOf(file.name)?.grammar ?? []);
  return grammars.length === 0 || grammars.some((grammar) => PROBED_GRAMMARS.includes(grammar));
}
