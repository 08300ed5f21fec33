import { emitKeypressEvents, type Interface, type Key as NodeKey } from "node:readline";
import { setImmediate as afterInput, setTimeout as sleep } from "node:timers/promises";
import { printable } from "../../output/terminal-text.js";

/** A name such as "up", "ctrl-c" or "alt-b", and what the key would type. A paste is one key. */
export interface Key {
  readonly name: string;
  readonly text: string;
}

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
/** How long a lone Esc may still turn out to start a sequence. */
const ESCAPE_MS = 50;

/** Node's decoder rather than Ink's, which takes keys that arrive together for one, and Delete for Backspace. */
export class Keyboard {
  #held = false;
  #paste?: string;
  #lastKeyAt = -Infinity;

  constructor(
    private readonly input: NodeJS.ReadStream,
    private readonly output: NodeJS.WriteStream,
  ) {}

  listen(onKey: (key: Key) => void, onGone: () => void): void {
    emitKeypressEvents(this.input, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    this.input.on("end", onGone).on("error", onGone);
    this.input.on("keypress", (_: unknown, pressed: NodeKey) => {
      this.#lastKeyAt = performance.now();
      const key = this.#decode(pressed);
      if (key && this.#held) onKey(key);
    });
    this.take();
  }

  take(): void {
    this.#held = true;
    process.once("exit", this.release);
    this.input.setRawMode(true).resume();
    this.output.write(BRACKETED_PASTE.on);
  }

  readonly release = (): void => {
    if (!this.#held) return;
    this.#held = false;
    process.off("exit", this.release);
    this.output.write(BRACKETED_PASTE.off);
    this.input.setRawMode(false).pause();
  };

  /** Resolves once all input so far has been handled, and no key has come for `ms`. */
  async quiet(ms: number, signal: AbortSignal): Promise<void> {
    do {
      await sleep(ms / 10, undefined, { signal });
      await afterInput(undefined, { signal });
    } while (!this.#held || this.#paste !== undefined || performance.now() - this.#lastKeyAt < ms);
  }

  #decode({ name = "", sequence = "", ctrl, meta, shift }: NodeKey): Key | undefined {
    if (this.#paste !== undefined && name === "paste-end") {
      const text = printable(this.#paste.replace(/\r\n?/g, "\n"));
      this.#paste = undefined;
      return { name: "paste", text };
    }
    if (this.#paste !== undefined) this.#paste += sequence;
    else if (name === "paste-start") this.#paste = "";
    else if (name === "tab" && shift) return { name: "shift-tab", text: "" };
    else if (name === "escape") return { name, text: "" };
    else
      return {
        name: ctrl ? `ctrl-${name}` : meta ? `alt-${name}` : name,
        text: /\p{Cc}/u.test(sequence) ? "" : sequence,
      };
    return undefined;
  }
}
