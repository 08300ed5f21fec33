import { setImmediate } from "node:timers/promises";

/**
 * Starts the work of a context's sequences together. node-llama-cpp begins a batch the moment that the last one ends,
 * before that one's sequences have asked for their next token, so left alone they alternate and never share one.
 */
export class Rounds {
  private readonly waiting: { readonly order: number; readonly start: () => Promise<void> }[] = [];
  private isRunning = false;

  /** `order` is the sequence's place in its context: llama.cpp splits a batch wherever they don't ascend. */
  join<Result>(order: number, work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ order, start: () => work().then(resolve, reject) });
      if (!this.isRunning) void this.run();
    });
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    await setImmediate();
    while (this.waiting.length > 0) {
      const round = this.waiting.splice(0).sort((a, b) => a.order - b.order);
      await Promise.all(round.map(({ start }) => start()));
      await setImmediate();
    }
    this.isRunning = false;
  }
}
