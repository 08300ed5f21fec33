import { oneLine } from "../../output/terminal-text.js";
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
  closed = false;
  /** Stands in the footer until the next key. */
  hint?: string;
  #folded: Block[] = [];
  #version = 0;
  #listener?: () => void;
  #frame?: { readonly timer: NodeJS.Timeout; readonly delay: number };

  get width(): number {
    return Math.max(process.stdout.columns || 80, 20);
  }

  get height(): number {
    return process.stdout.rows || 24;
  }

  print(block: Block): void {
    const { rows, unfolded, gap } = block;
    if (unfolded && !this.unfolded) this.#folded.push(block);
    const shown = (this.unfolded && unfolded) || rows;
    if (shown.length > 0) this.printed = [...this.printed, { id: this.printed.length, rows: shown, gap }];
    this.redraw();
  }

  note(message: string): void {
    this.print({ rows: [{ lead: dim("· "), text: dim(oneLine(message)) }] });
  }

  warn(message: string): void {
    this.print({ rows: [{ lead: yellow("! "), text: yellow(oneLine(message)) }] });
  }

  fail(message: string): void {
    this.print({ rows: [{ lead: red("✗ "), text: red(oneLine(message)) }] });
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
    if (this.closed || (this.#frame && this.#frame.delay <= delay)) return;
    clearTimeout(this.#frame?.timer);
    this.#frame = { timer: setTimeout(() => this.drawNow(), delay), delay };
  }

  drawNow(): void {
    clearTimeout(this.#frame?.timer);
    this.#frame = undefined;
    this.#version++;
    this.#listener?.();
  }

  redrawSoon(): void {
    this.redraw(STREAM_FRAME_MS);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.#frame?.timer);
  }

  readonly version = (): number => this.#version;

  readonly subscribe = (listener: () => void): (() => void) => {
    const resized = (): void => this.redraw();
    this.#listener = listener;
    process.stdout.on("resize", resized);
    return () => process.stdout.off("resize", resized);
  };
}
