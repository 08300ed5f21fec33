import type { GenerateRequest, TokenEngine } from "../../src/engines/engine.js";
import { type Generated, generateAll } from "./engines.js";

/** Letters that differ from those of any other seed from the first on. */
export function letters(seed: number, length: number): number[] {
  return Array.from({ length }, (_, index) => 97 + ((seed + index * index * (seed + 1) + (index >> 3)) % 26));
}

export const SYSTEM: readonly number[] = letters(0, 300);

/** A conversation that only grows, as the agent's does. */
export class Talk {
  readonly prompt: number[];
  /** How much of `prompt` an engine has evaluated: all but the last token sampled. */
  evaluated = 0;

  constructor(seed: number, length: number) {
    this.prompt = [...SYSTEM, ...letters(seed, length)];
  }

  async step(engine: TokenEngine, overrides: Partial<GenerateRequest> = {}): Promise<Generated> {
    const request = { prompt: [...this.prompt], sharedPrefix: SYSTEM.length, grammar: 'root ::= [a-z ]* "~"' };
    const generated = await generateAll(engine, { ...request, maxTokens: 8, ...overrides });
    this.evaluated = this.prompt.push(...generated.tokens) - 1;
    this.prompt.push(...letters(25, 5));
    return generated;
  }

  /** Takes a step, and returns how many tokens that were evaluated before had to be evaluated again. */
  async reread(engine: TokenEngine): Promise<number> {
    const { evaluated } = this;
    return evaluated - ((await this.step(engine)).cached ?? 0);
  }
}
