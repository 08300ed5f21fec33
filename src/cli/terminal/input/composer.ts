import { type Draft, draftOf, edit } from "./draft.js";
import type { InputHistory } from "./history.js";
import type { Key } from "./keyboard.js";

export interface Suggestion {
  /** Replaces the draft from this position up to the cursor. */
  readonly from: number;
  readonly text: string;
  readonly label: string;
  readonly about?: string;
  /** Whether Enter sends it too. */
  readonly sends: boolean;
}

export type Suggest = (draft: Draft) => Promise<readonly Suggestion[]>;

/** The message being written, with its history and its menu of completions. */
export class Composer {
  draft: Draft = draftOf("");
  menu: readonly Suggestion[] = [];
  chosen = 0;

  constructor(
    private readonly history: InputHistory,
    private readonly suggest: Suggest,
    private readonly onMenu: () => void,
  ) {}

  /** Returns the text when the key sends it. */
  press(key: Key): string | undefined {
    const { name } = key;
    const choice = this.menu[this.chosen];
    const direction = name === "up" ? 1 : name === "down" ? -1 : undefined;
    if (choice && direction) {
      this.chosen = (this.chosen - direction + this.menu.length) % this.menu.length;
    } else if (choice && (name === "tab" || name === "return")) {
      const { text, cursor } = this.draft;
      const head = text.slice(0, choice.from) + choice.text;
      this.#change({ text: head + text.slice(cursor), cursor: head.length });
      if (name === "return" && choice.sends) return this.#send();
    } else if (name === "return") {
      return this.#send();
    } else {
      const edited = edit(this.draft, key);
      if (edited !== this.draft) this.#change(edited);
      else if (direction) this.#recall(direction);
    }
    return undefined;
  }

  replace(text: string): void {
    this.#change(draftOf(text));
  }

  /** Returns whether there was one. */
  closeMenu(): boolean {
    const open = this.menu.length > 0;
    this.menu = [];
    this.chosen = 0;
    return open;
  }

  #send(): string | undefined {
    const { text } = this.draft;
    if (text.trim() === "") return undefined;
    this.history.add(text);
    this.replace("");
    return text;
  }

  /** Opens no menu, which would take the arrow keys. */
  #recall(direction: 1 | -1): void {
    const text = this.history.step(direction, this.draft.text);
    if (text !== undefined) this.draft = draftOf(text);
  }

  async #change(draft: Draft): Promise<void> {
    this.draft = draft;
    this.closeMenu();
    // Completion is a convenience: where files or sessions can't be listed, there is no menu.
    const menu = await this.suggest(draft).catch(() => []);
    if (draft !== this.draft || menu.length === 0) return;
    this.menu = menu;
    this.onMenu();
  }
}
