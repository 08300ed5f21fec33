import type { Query } from "./query.js";

/** A file or a definition, as a search sees it. */
export interface Searched {
  readonly length: number;
  /** How often each of the query's terms stands in its text. */
  readonly counts: ReadonlyMap<string, number>;
  /** How much of a term's weight it gets for having the term in its name or its path. */
  readonly labels: ReadonlyMap<string, number>;
}

/** BM25's constants. Length counts against a text less than is usual, since more code has more that can need a change. */
const SATURATION = 1.2;
const LENGTH_SHARE = 0.4;
/** A term is rare in no more than this share of the files, or in a small workspace this number of them. */
const RARE_SHARE = 0.04;
const RARE_FILES = 4;

/** How many of a workspace's files have each term. Terms that few have count most. */
export class Rarity {
  readonly #holders = new Map<string, number>();
  readonly #total: number;

  constructor(files: readonly Searched[]) {
    this.#total = files.length;
    for (const { counts, labels } of files) {
      for (const term of new Set([...counts.keys(), ...labels.keys()]))
        this.#holders.set(term, this.#holdersOf(term) + 1);
    }
  }

  /** BM25's inverse document frequency. */
  weightOf(term: string): number {
    const held = this.#holdersOf(term);
    return Math.log(1 + (this.#total - held + 0.5) / (held + 0.5));
  }

  isRare(term: string): boolean {
    return this.#holdersOf(term) <= Math.max(RARE_SHARE * this.#total, RARE_FILES);
  }

  #holdersOf(term: string): number {
    return this.#holders.get(term) ?? 0;
  }
}

/** Scores one of `all` by BM25, so a long text gains little by its length. */
export function relevanceAmong(all: readonly Searched[], { terms }: Query, rarity: Rarity): (one: Searched) => number {
  const meanLength = all.reduce((sum, { length }) => sum + length, 0) / all.length || 1;
  const weightOf = (term: string): number => (terms.get(term) ?? 0) * rarity.weightOf(term);
  return ({ length, counts, labels }) => {
    const half = SATURATION * (1 - LENGTH_SHARE + (LENGTH_SHARE * length) / meanLength);
    let score = 0;
    for (const [term, count] of counts) score += (weightOf(term) * count) / (count + half);
    for (const [term, share] of labels) score += weightOf(term) * share;
    return score;
  };
}
