import { cutMiddle } from "../text.js";

/** Room for escapes, which are stripped only at the end, since one can straddle two chunks. */
const KEPT_PER_SHOWN_CHAR = 8;
const ADVICE = "To see it, send the output to a file and read or search that.";

// Node's stripVTControlCharacters leaves most of a window title behind, so the sequences are spelled out.
const ESC = "\\x1b";
const TERMINAL_CODES = new RegExp(
  [
    `(?:${ESC}\\[|\\x9b)[0-?]*[ -/]*[@-~]`,
    `${ESC}[\\]PX^_][^\\x07${ESC}\\n]*`,
    `${ESC}[ -/]*[0-~]`,
    "[^\\P{Cc}\\t\\n\\r]",
  ].join("|"),
  "gu",
);

/** The start and the end of a command's output, in bounded memory. */
export class CapturedOutput {
  readonly #maxChars: number;
  #head = "";
  #tail = "";
  #dropped = false;

  constructor(maxChars: number) {
    this.#maxChars = maxChars;
  }

  append(chunk: string): void {
    const kept = this.#maxChars * KEPT_PER_SHOWN_CHAR;
    const headRoom = kept - this.#head.length;
    this.#head += chunk.slice(0, headRoom);
    const tail = this.#tail + chunk.slice(headRoom);
    this.#dropped ||= tail.length > kept;
    this.#tail = tail.slice(-kept);
  }

  /** Plain text of at most `maxChars`. */
  text(): string {
    const raw = this.#head + (this.#dropped ? "\n[…]\n" : "") + this.#tail;
    const plain = raw.replace(TERMINAL_CODES, "").replace(/\r\n?/g, "\n").trimEnd().toWellFormed();
    return cutMiddle(plain, this.#maxChars, ADVICE);
  }
}
