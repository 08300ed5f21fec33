import { compareText } from "../../core/text.js";
import { displayPath } from "../../workspace/files/paths.js";
import type { Place } from "../../workspace/place.js";
import { ripgrep } from "../../workspace/process/ripgrep.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import { pacer } from "../../workspace/symbols/pace.js";
import { indexOf } from "../../workspace/symbols/symbol-index.js";
import { isOwnCode } from "./parts.js";
import { type Query, termCounter } from "./query.js";
import { Rarity, relevanceAmong, type Searched } from "./relevance.js";

const READING_MS = 3000;
const SCANNING_MS = 2000;
const SEARCHING_MS = 3000;
const MIN_SEARCHED_CHARS = 5;
const MAX_FILES = 20;
const MAX_FILES_A_NAME = 3;
const MAX_DEFINING_FILES = 20;
const PATH_SHARE = 0.5;

/** Lines that seem to define a name. They only choose the files to parse, and the parser has the last word. */
const DEFINING_LINES = [
  // `class A`, `def a`, `pub fn a`, `func (s *S) A`, `const a`, `#define A`.
  /\b(?:class|struct|enum|interface|trait|type|def|fn|func|function|const|define)[ *]+(?:\([^()\n]{1,80}\) )?([\w$]+)/g,
  // `static int *a(int b) {`, `async a(b): C {`.
  /^[\w \t<>[\],*&:]{0,120}?([\w$]+)\([^;\n]{0,200}\{\r?$/gm,
  // `A = 1`.
  /^([\w$]+) ?[=:]/gm,
];

export interface LikelyFiles {
  /** By path, from 0 to 1. */
  readonly relevance: ReadonlyMap<string, number>;
  readonly rarity: Rarity;
}

/** The few source files that are worth parsing for a query: those that match its words, and those that define its names. */
export async function likelyFiles(query: Query, place: Place): Promise<LikelyFiles> {
  const own = (await sourcesInTime(place))?.filter(({ path }) => isOwnCode(path));
  const scanned = own && (await withinTime(SCANNING_MS, place, ({ signal }) => rankFiles(own, query, signal)));
  return scanned ?? rankFiles(await linesWithNames(query, place), query, place.signal);
}

/** Undefined for a tree too large to read in time. What was read stays in the index, so a later call gets further. */
export function sourcesInTime(place: Place): Promise<Source[] | undefined> {
  return withinTime(READING_MS, place, (limited) => indexOf(place.workspace).sources(limited));
}

interface Source {
  readonly path: string;
  readonly source: string;
}

async function rankFiles(sources: readonly Source[], query: Query, signal: AbortSignal): Promise<LikelyFiles> {
  const [count, pace] = [termCounter(query), pacer(signal)];
  const files: (Searched & Source)[] = [];
  for (const { path, source } of sources) {
    await pace();
    const labels = new Map([...count(path.replace(/\.\w+$/, "")).keys()].map((term) => [term, PATH_SHARE]));
    files.push({ path, source, length: source.length, counts: count(source), labels });
  }
  const rarity = new Rarity(files);
  const relevanceOf = relevanceAmong(files, query, rarity);
  const ranked = files
    .map((file) => ({ ...file, score: relevanceOf(file) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || compareText(a.path, b.path));

  const chosen = new Set(ranked.slice(0, MAX_FILES));
  const taken = new Map<string, number>();
  for (const file of ranked) {
    if (chosen.size >= MAX_FILES + MAX_DEFINING_FILES) break;
    await pace();
    if (query.paths.some((path) => `/${file.path}`.endsWith(`/${path}`))) chosen.add(file);
    for (const name of namesDefinedIn(file.source)) {
      if (!query.words.get(name) && !query.title.has(name)) continue;
      taken.set(name, (taken.get(name) ?? 0) + 1);
      if ((taken.get(name) as number) <= MAX_FILES_A_NAME) chosen.add(file);
    }
  }
  const relevance = new Map([...chosen].map(({ path, score }) => [path, score / (ranked[0]?.score ?? 1)]));
  return { relevance, rarity };
}

function namesDefinedIn(source: string): Set<string> {
  return new Set(DEFINING_LINES.flatMap((line) => Array.from(source.matchAll(line), ([, name = ""]) => name)));
}

/**
 * In a tree too large to read in time, each file stands for its lines that hold one of the query's names or longer
 * words. Each is searched for by itself, since a common one fills a search's output and would hide the rare ones.
 */
async function linesWithNames({ words, title }: Query, place: Place): Promise<Source[]> {
  const wanted = [...words]
    .filter(([word, isCode]) => isCode || (title.has(word) && word.length >= MIN_SEARCHED_CHARS))
    .sort(([a, aIsCode], [b, bIsCode]) => Number(bIsCode) - Number(aIsCode) || b.length - a.length);
  const sources = new Map<string, string>();
  await withinTime(SEARCHING_MS, place, async (limited) => {
    for (const [word] of wanted) {
      const { matches, complete } = await ripgrep(word, "literal", place.workspace, limited);
      for (const { path, text } of complete ? matches : []) sources.set(path, `${sources.get(path) ?? ""}${text}\n`);
    }
  });
  return [...sources]
    .map(([path, source]) => ({ path: displayPath(place.workspace, path), source }))
    .filter(({ path }) => languageOf(path) && isOwnCode(path));
}

/** Undefined when the time runs out. */
async function withinTime<Result>(
  milliseconds: number,
  place: Place,
  work: (limited: Place) => Promise<Result>,
): Promise<Result | undefined> {
  const timeout = AbortSignal.timeout(milliseconds);
  try {
    return await work({ ...place, signal: AbortSignal.any([place.signal, timeout]) });
  } catch (error) {
    if (!timeout.aborted || place.signal.aborted) throw error;
    return undefined;
  }
}
