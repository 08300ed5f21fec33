import { printableLine } from "../../output/terminal-text.js";
import { type Block, dim, type Row, red, yellow } from "../text/rows.js";

/** Drawing shares the CPU with the model, so a stream is drawn only this often. */
const STREAM_FRAME_MS = 200;

export interface Printed {
  readonly id: number;
  readonly rows: readonly Row[];
  readonly gap?: boolean;
}

/** What has been printed for good, and when the rest is drawn again. */
export class Screen {
  printed: Printed[] = [];
  unfolded = false;
  /** While curb does not hold the terminal, nothing is drawn. */
  hidden = false;
  /** Stands in the footer until the next key. */
  hint?: string;
  #folded: Block[] = [];
  #version = 0;
  #listener?: () => void;
  #frame?: { readonly timer: NodeJS.Timeout; readonly delay: number };

  constructor(readonly output: NodeJS.WriteStream) {}

  get width(): number {
    return Math.max(this.output.columns || 80, 20);
  }

  get height(): number {
    return this.output.rows || 24;
  }

  print(block: Block): void {
    const { rows, unfolded, gap } = block;
    if (unfolded && !this.unfolded) this.#folded.push(block);
    const shown = (this.unfolded && unfolded) || rows;
    if (shown.length > 0) this.printed = [...this.printed, { id: this.printed.length, rows: shown, gap }];
    this.redraw();
  }

  note(message: string): void {
    this.print({ rows: [{ lead: dim("· "), text: dim(printableLine(message)) }] });
  }

  warn(message: string): void {
    this.print({ rows: [{ lead: yellow("! "), text: yellow(printableLine(message)) }] });
  }

  fail(message: string): void {
    this.print({ rows: [{ lead: red("✗ "), text: red(printableLine(message)) }] });
  }

  /** Printed lines can't change, so opening the folds prints what the latest turn kept folded. */
  toggleFolds(): void {
    this.unfolded = !this.unfolded;
    for (const [index, block] of this.#folded.splice(0).entries()) this.print({ ...block, gap: index === 0 });
    this.hint = `Thoughts, output and subagents are ${this.unfolded ? "unfolded" : "folded"}.`;
  }

  forgetFolds(): void {
    this.#folded = [];
  }

  /** Changes that come together share a frame. */
  redraw(delay: number = 0): void {
    if (this.hidden || (this.#frame && this.#frame.delay <= delay)) return;
    clearTimeout(this.#frame?.timer);
    this.#frame = { timer: setTimeout(() => this.drawNow(), delay), delay };
  }

  drawNow(): void {
    clearTimeout(this.#frame?.timer);
    this.#frame = undefined;
    this.#version++;
    if (!this.hidden) this.#listener?.();
  }

  redrawSoon(): void {
    this.redraw(STREAM_FRAME_MS);
  }

  ring(): void {
    this.output.write("\x07");
  }

  /** Through the terminal (OSC 52), so that it reaches the user's own clipboard over SSH too. */
  copy(text: string): void {
    this.output.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  }

  readonly version = (): number => this.#version;

  readonly subscribe = (listener: () => void): (() => void) => {
    const resized = (): void => this.redraw();
    this.#listener = listener;
    this.output.on("resize", resized);
    return () => this.output.off("resize", resized);
  };
}
