/** The text is not what the call format, and so the grammar, allows. */
export class MalformedCall extends Error {}

/** Reads a step's action from left to right. */
export class Scanner {
  #position = 0;

  constructor(private readonly text: string) {}

  get atEnd(): boolean {
    return this.#position >= this.text.length;
  }

  /** Consumes `literal` if it comes next. */
  take(literal: string): boolean {
    const found = this.text.startsWith(literal, this.#position);
    if (found) this.#position += literal.length;
    return found;
  }

  expect(literal: string): void {
    if (!this.take(literal)) throw new MalformedCall(`expected ${JSON.stringify(literal)}`);
  }

  /** Consumes and returns what a sticky `pattern` matches next. */
  match(pattern: RegExp, expected: string): string {
    pattern.lastIndex = this.#position;
    const found = pattern.exec(this.text)?.[0];
    if (found === undefined) throw new MalformedCall(`expected ${expected}`);
    this.#position += found.length;
    return found;
  }

  skipSpace(): void {
    this.match(/\s*/y, "space");
  }

  /** Returns the text before the next `delimiter`, and consumes both. */
  until(delimiter: string): string {
    const end = this.text.indexOf(delimiter, this.#position);
    if (end < 0) throw new MalformedCall(`expected ${JSON.stringify(delimiter)}`);
    const before = this.text.slice(this.#position, end);
    this.#position = end + delimiter.length;
    return before;
  }
}
