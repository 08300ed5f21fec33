import { isAmbient, unresolvedNames } from "../../workspace/names/unresolved.js";
import type { Place } from "../../workspace/place.js";
import { outlineOf } from "../../workspace/symbols/outline.js";
import { newSyntaxError, type SyntaxProblem } from "../../workspace/symbols/syntax-error.js";

/** A larger file is generated, and only its syntax is checked. */
const MAX_OUTLINED_CHARS = 512 * 1024;
const MAX_UNRESOLVED = 10;

export interface Damage {
  /** Set where the file parsed before, or is new, and does not now. */
  readonly broken?: SyntaxProblem;
  readonly dropped: readonly string[];
  /** Names that the file now uses and that nothing in it defines or imports, apart from those that were so before. */
  readonly unresolved: readonly string[];
}

/** What a change does to a file's structure. With a `place`, the language's own compiler parses it where that is at hand. */
export async function damageOf(
  name: string,
  before: string | undefined,
  after: string,
  place?: Place,
): Promise<Damage> {
  const broken = await newSyntaxError(name, before, after, place);
  if (after.length > MAX_OUTLINED_CHARS) return { broken, dropped: [], unresolved: [] };
  const [old, now] = [before ? await outlineOf(name, before) : undefined, await outlineOf(name, after)];
  if (broken || !now?.parses) return { broken, dropped: [], unresolved: [] };
  const kept = new Set(now.names);
  const missing = (await unresolvedNames(name, after)) ?? [];
  const known = new Set(before && missing.length > 0 ? await unresolvedNames(name, before) : []);
  const unresolved: string[] = [];
  for (const each of missing.filter((each) => !known.has(each)).slice(0, MAX_UNRESOLVED))
    if (!place || !(await isAmbient(each, name, place))) unresolved.push(each);
  return { dropped: [...new Set(old?.names)].filter((each) => !kept.has(each)), unresolved };
}
