const MIN_TOKENS = 8;
const MIN_MS = 250;

/** How fast a model has lately written its thoughts. */
export class DecodeSpeed {
  #perSecond: number | undefined;
  #start: { readonly at: number; readonly tokens: number } | undefined;

  /** Undefined until a thought has run long enough to tell. */
  tokensIn(seconds: number): number | undefined {
    return this.#perSecond && Math.max(1, Math.round(this.#perSecond * seconds));
  }

  /** How long the latest thought has run, from its first token. */
  get elapsedSeconds(): number {
    return this.#start ? (performance.now() - this.#start.at) / 1000 : 0;
  }

  beginThought(): void {
    this.#start = undefined;
  }

  /** Takes the thought's count of tokens so far. */
  note(tokens: number): void {
    const now = performance.now();
    this.#start ??= { at: now, tokens };
    const [count, ms] = [tokens - this.#start.tokens, now - this.#start.at];
    if (count >= MIN_TOKENS && ms >= MIN_MS) this.#perSecond = (count * 1000) / ms;
  }
}
