const MAX_PERIOD = 2048;
const MIN_CHARS = 1024;
const MAX_PROSE_REPEATS = 2;
const MAX_PHRASE_REPEATS = 16;
/** Files do hold runs of identical rows, so a unit with a line break gets far longer. */
const MAX_ROW_REPEATS = 256;
const MAX_ROW_LENGTH = 256;
/** A unit this short may be an item of a long list, such as "0, ". */
const MAX_ITEM_LENGTH = 8;
const MAX_ITEM_CHARS = 4096;

/** Notices when a stream has fallen into repeating one unit of text. */
export class RepetitionWatch {
  /** For each period, how many characters in a row have equalled the one that far back. */
  readonly #runs = new Int32Array(MAX_PERIOD + 1);
  #recent = "";

  /** True once the text so far ends in a runaway. */
  push(text: string, isProse: boolean = false): boolean {
    const start = this.#recent.length;
    const recent = this.#recent + text;
    this.#recent = recent.slice(-2 * MAX_PERIOD);
    for (let index = start; index < recent.length; index++) {
      const code = recent.charCodeAt(index);
      for (let period = 1; period <= MAX_PERIOD && period <= index; period++) {
        const run = code === recent.charCodeAt(index - period) ? (this.#runs[period] ?? 0) + 1 : 0;
        this.#runs[period] = run;
        if (run < MIN_CHARS || run % period !== 0) continue;
        if (isProse ? run >= MAX_PROSE_REPEATS * period : isRunaway(recent.slice(index + 1 - period, index + 1), run))
          return true;
      }
    }
    return false;
  }
}

function isRunaway(unit: string, chars: number): boolean {
  // Doubled, since a unit may begin anywhere, even between the two characters of JSON's "\n".
  const doubled = unit + unit;
  // A unit that is itself a repetition is judged at its own, shorter period.
  if (doubled.indexOf(unit, 1) < unit.length) return false;
  const repeats = chars / unit.length;
  if (unit.length <= MAX_ROW_LENGTH && /\n|\\n/.test(doubled)) return repeats >= MAX_ROW_REPEATS;
  return unit.length <= MAX_ITEM_LENGTH ? chars >= MAX_ITEM_CHARS : repeats >= MAX_PHRASE_REPEATS;
}
