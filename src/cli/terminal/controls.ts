import { messageOf } from "../../core/errors.js";
import { EXIT } from "../exit-codes.js";
import type { Key } from "./input/keyboard.js";
import type { Parts } from "./parts.js";
import { parseCommand } from "./slash-commands.js";

/** What each key does. */
export class Controls {
  #leaving = false;

  constructor(
    private readonly parts: Parts,
    private readonly leave: (code: number) => void,
  ) {}

  press({ name, text }: Key): void {
    const { screen, conversation, approvals, composer } = this.parts;
    const confirmed = this.#leaving;
    this.#leaving = false;
    screen.hint = undefined;
    if (name === "ctrl-c") this.#cancel(confirmed);
    else if (name === "escape") composer.closeMenu() || conversation.interrupt();
    else if (name === "ctrl-o") screen.toggleFolds();
    else if (name === "ctrl-n") this.#steerThought(conversation.agent.answerNow(), "Answering now.");
    else if (name === "ctrl-t") this.#steerThought(conversation.agent.thinkLonger(), "Thinking longer.");
    else if (approvals.question) approvals.press({ name, text });
    else if (name === "ctrl-d" && composer.draft.text === "") this.leave(EXIT.ok);
    else this.#submit(composer.press({ name, text }));
    screen.redraw();
  }

  #cancel(confirmed: boolean): void {
    const { screen, conversation, composer } = this.parts;
    if (confirmed) this.leave(EXIT.interrupted);
    else if (!conversation.interrupt() && composer.draft.text !== "") composer.replace("");
    else {
      this.#leaving = true;
      screen.hint = "Ctrl-C again leaves curb.";
    }
  }

  #steerThought(taken: boolean, hint: string): void {
    const { screen, conversation } = this.parts;
    if (taken) screen.hint = hint;
    else if (!conversation.model.steersThought) screen.hint = "The chat engine can't change a running thought.";
    else screen.hint = "No thought is running that can be changed.";
  }

  async #submit(text: string | undefined): Promise<void> {
    if (text === undefined) return;
    const { screen, conversation, composer } = this.parts;
    try {
      const command = parseCommand(text);
      if (command) await command({ ...this.parts, leave: () => this.leave(EXIT.ok) });
      else await conversation.say(text);
    } catch (error) {
      screen.fail(messageOf(error));
      if (composer.draft.text === "") screen.hint = "Up brings back what you typed.";
    }
    screen.redraw();
  }
}
