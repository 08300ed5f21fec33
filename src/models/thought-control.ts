export type Wish = "answer-now" | "think-longer";

/** A running thought's end of the control. */
export interface WishInbox {
  take(): Wish | undefined;
  close(): void;
}

/** Carries a person's wishes to the thoughts that are running: one, or several where subagents run together. */
export class ThoughtControl {
  readonly #listeners = new Map<Wish[], (wish: Wish) => boolean>();

  /** Returns whether a running thought will act on it. */
  ask(wish: Wish): boolean {
    const willing = [...this.#listeners].filter(([, accepts]) => accepts(wish));
    for (const [wishes] of willing) wishes.push(wish);
    return willing.length > 0;
  }

  listen(accepts: (wish: Wish) => boolean): WishInbox {
    const wishes: Wish[] = [];
    this.#listeners.set(wishes, accepts);
    return { take: () => wishes.shift(), close: () => this.#listeners.delete(wishes) };
  }
}
