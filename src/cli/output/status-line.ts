const TERMINAL_INTERVAL_MS = 100;
const LOG_INTERVAL_MS = 10_000;

/** Lasting lines, and below them one that is redrawn. In a log or a pipe, that one is printed now and then. */
export class StatusLine {
  #visible = false;
  #topic = "";
  #drawnAt = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  get columns(): number {
    return this.stream.columns || 120;
  }

  /** A new topic is drawn at once; within one, updates are thinned out. */
  update(topic: string, text: string): void {
    const { isTTY } = this.stream;
    const now = performance.now();
    if (topic === this.#topic && now - this.#drawnAt < (isTTY ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS)) return;
    this.#topic = topic;
    this.#drawnAt = now;
    // With wrapping off, a line of wide characters still takes one row.
    this.stream.write(isTTY ? `\r\x1b[?7l${text}\x1b[K\x1b[?7h` : `${text}\n`);
    this.#visible = isTTY;
  }

  print(line: string): void {
    this.clear();
    this.stream.write(`${line}\n`);
  }

  clear(): void {
    if (this.#visible) this.stream.write("\r\x1b[K");
    this.#visible = false;
    this.#topic = "";
  }
}
