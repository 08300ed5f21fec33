/** Every value is always sent, since a server fills the gaps with its own defaults. */
export interface Sampling {
  readonly temperature: number;
  readonly topP: number;
  readonly topK: number;
  readonly minP: number;
  readonly presencePenalty: number;
}

/** One seed for all steps would make the same draws in each, and so the same mistake again. */
export function stepSeed(seed: number | undefined, position: number): number | undefined {
  return seed === undefined ? undefined : (seed + position) % 2 ** 31;
}
