import { compareText } from "../../core/text.js";
import { displayPath } from "../../workspace/files/paths.js";
import type { Place } from "../../workspace/place.js";
import { ripgrep } from "../../workspace/process/ripgrep.js";

const MAX_WORDS = 8;
const MIN_WORD_CHARS = 4;
const TIME_LIMIT_MS = 3000;
/** A word in more files than this says nothing about which one is meant. */
const MAX_FILES_A_WORD = 30;

/** The files that share the most rare words with a message, in their text or their path. `listed` are known paths. */
export async function rankedFiles(
  words: ReadonlySet<string>,
  listed: readonly string[],
  place: Place,
): Promise<string[]> {
  const { workspace } = place;
  const signal = AbortSignal.any([place.signal, AbortSignal.timeout(TIME_LIMIT_MS)]);
  const wanted = [...new Set([...words].map((word) => word.toLowerCase()))]
    .filter((word) => word.length >= MIN_WORD_CHARS)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_WORDS);
  const scores = new Map<string, number>();
  for (const word of wanted) {
    const found = await ripgrep(word, "literal", workspace, { ...place, signal }).catch(() => undefined);
    if (!found?.complete) continue;
    const inText = new Set(found.matches.map(({ path }) => displayPath(workspace, path)));
    const inPath = [...new Set([...listed, ...inText])].filter((name) => name.toLowerCase().includes(word));
    for (const names of [[...inText], inPath].filter(({ length }) => length <= MAX_FILES_A_WORD)) {
      for (const name of names) scores.set(name, (scores.get(name) ?? 0) + 1 / names.length);
    }
  }
  return [...scores].sort(([a, x], [b, y]) => y - x || compareText(a, b)).map(([name]) => name);
}
