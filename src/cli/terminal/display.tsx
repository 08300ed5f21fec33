import { type Instance, render } from "ink";
import { App } from "./components/app.js";
import type { Keyboard } from "./input/keyboard.js";
import type { Parts } from "./parts.js";

/** Has Ink draw the parts, for as long as curb holds the terminal. */
export class Display {
  #app?: Instance;
  #ended = false;

  constructor(
    private readonly parts: Parts,
    private readonly keyboard: Keyboard,
    private readonly onError: (error: unknown) => void,
  ) {}

  show(): void {
    const { screen } = this.parts;
    screen.hidden = false;
    this.#app = render(<App {...this.parts} />, { stdout: screen.output });
    this.#app.waitUntilExit().catch(this.onError);
  }

  /** Gives the terminal to another program. What curb prints meanwhile is shown afterwards. */
  async lend<Result>(use: () => Result | Promise<Result>): Promise<Result> {
    this.keyboard.release();
    this.#hide();
    try {
      return await use();
    } finally {
      if (!this.#ended) {
        this.keyboard.take();
        this.show();
      }
    }
  }

  end(): void {
    this.#ended = true;
    this.#hide();
  }

  /** Leaves what is finished on the screen, and takes the live area away. */
  #hide(): void {
    const { screen } = this.parts;
    screen.hidden = true;
    this.#app?.rerender(<App {...this.parts} />);
    this.#app?.unmount();
    this.#app = undefined;
    screen.printed = [];
  }
}
