function letterPairs(text: string): Set<string> {
  const padded = ` ${text.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
}

/** The share of letter pairs that two names have in common, from 0 to 1. */
export function likeness(first: string, second: string): number {
  const [ours, theirs] = [letterPairs(first), letterPairs(second)];
  return (2 * [...ours].filter((pair) => theirs.has(pair)).length) / (ours.size + theirs.size);
}

export function byLikeness(wanted: string, names: readonly string[]): string[] {
  return names
    .map((name) => ({ name, score: likeness(wanted, name) }))
    .sort((a, b) => b.score - a.score)
    .map(({ name }) => name);
}
