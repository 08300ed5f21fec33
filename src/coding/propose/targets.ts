import { basename, parse } from "node:path";
import { findPaths } from "../../workspace/files/find-paths.js";
import { displayPath, isInside, resolvePath } from "../../workspace/files/paths.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import { statIfPresent } from "../../workspace/files/text-file.js";
import type { Place } from "../../workspace/place.js";
import { ripgrep } from "../../workspace/process/ripgrep.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import { type Excerpt, holdsSite } from "../context/excerpts.js";
import { pathsIn, wordsIn } from "../context/mentions.js";
import type { SourceFile } from "../context/source-file.js";
import type { Site } from "../verify/sites.js";
import { fitsInFence, type Target } from "./rewrite.js";

/** About 400 tokens. A small model that writes more than this whole loses parts of it. */
const MAX_WHOLE_FILE_CHARS = 1500;
const LOOK_AROUND_MS = 500;
const MAX_NAMES = 8;
/** A name with an extension, or a dotfile. "1.5.0" and "e.g" are neither. */
const FILE_NAME = /(^|\/)(\.[a-z]\w+|[^/]*\w\w\.[A-Za-z]\w{0,5})$/;

/** Where a failing check's cause may lie: each shown function, and a small file whose fault would be in none. */
export function suspects(excerpts: readonly Excerpt[], sites: readonly Site[]): Target[] {
  return excerpts
    .flatMap(({ file, definition }): Target[] => {
      const { name, outline } = file;
      if (definition) return [{ name, file, definition }];
      const functions = outline?.parses ? outline.functions : [];
      const outside = sites.some(
        (site) => site.name === name && !functions.some((each) => holdsSite(each, file, [site])),
      );
      if ((functions.length === 0 || outside) && isSmall(file)) return [{ name, file }];
      return functions.map((each) => ({ name, file, definition: each }));
    })
    .filter(fitsInFence);
}

/** What a task with no failing check may ask to change: a small file, a function that it names, or a new file. */
export async function changeable(excerpts: readonly Excerpt[], task: string, workspace: string): Promise<Target[]> {
  const [words, paths] = [wordsIn(task), pathsIn(task)];
  const present = excerpts.flatMap(({ file, definition }): Target[] => {
    const { name } = file;
    if (isTestFile(name) && !paths.includes(name)) return [];
    if (!definition && isSmall(file)) return [{ name, file }];
    const functions = definition ? [definition] : (file.outline?.functions ?? []);
    return functions.filter((each) => words.has(each.name)).map((each) => ({ name, file, definition: each }));
  });
  const absent: Target[] = [];
  for (const name of paths.filter((path) => FILE_NAME.test(path))) {
    const isElsewhere = excerpts.some(
      ({ file }) => file.name.endsWith(`/${name}`) || (!isTestFile(file.name) && file.text.includes(name)),
    );
    if (!isElsewhere && (await isFree(name, workspace))) absent.push({ name });
  }
  return [...present, ...absent].filter(fitsInFence);
}

/** Whether a failure comes from the lack of a file or a definition that the task names, and so is no bug to look for. */
export async function asksForNewCode(task: string, failure: string, place: Place): Promise<boolean> {
  const inFailure = wordsIn(failure);
  const isNowhere = async (name: string): Promise<boolean> =>
    (await isFree(name, place.workspace)) &&
    (await findPaths(`**/${basename(name)}`, place.workspace, place.signal, LOOK_AROUND_MS)).paths.length === 0;
  for (const name of pathsIn(task).filter((path) => languageOf(path) && inFailure.has(parse(path).name))) {
    if (await isNowhere(name)) return true;
  }
  for (const word of [...wordsIn(task)]
    .filter((each) => inFailure.has(each) && /^\w{3,}$/.test(each))
    .slice(0, MAX_NAMES)) {
    const { matches } = await ripgrep(`\\b${word}\\b`, "regex", place.workspace, place);
    const uses = matches.filter(({ path }) => languageOf(path));
    const isImported = new RegExp(`\\b(?:import|require)\\b.*\\b${word}\\b|\\b${word}\\b.*\\brequire\\(`);
    const isOnlyInTests = uses.every(({ path }) => isTestFile(displayPath(place.workspace, path)));
    const isCalled = uses.some(({ text }) => text.includes(`${word}(`));
    if (isOnlyInTests && isCalled && uses.some(({ text }) => isImported.test(text) || failure.includes(`'${word}'`)))
      return true;
  }
  return false;
}

/** Whether the task names files, and each exists and can be written whole. Offered "none" even so, a small model often takes it. */
export function coverNamedFiles(targets: readonly Target[], task: string): boolean {
  const named = pathsIn(task).filter((path) => FILE_NAME.test(path));
  const isWhole = (path: string): boolean =>
    targets.some(({ name, file, definition }) => name === path && file && !definition);
  return named.length > 0 && named.every(isWhole);
}

function isSmall({ text }: SourceFile): boolean {
  return text.length <= MAX_WHOLE_FILE_CHARS;
}

async function isFree(name: string, workspace: string): Promise<boolean> {
  try {
    const target = await resolvePath(workspace, name);
    return isInside(workspace, target) && !(await statIfPresent(target));
  } catch {
    return false;
  }
}
