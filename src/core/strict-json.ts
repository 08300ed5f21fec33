import { printParseErrorCode, visit } from "jsonc-parser";
import { UsageError } from "./errors.js";

/** The parser recurses, and no file of curb's comes near this. */
const MAX_DEPTH = 100;

/**
 * Parses JSON that a person wrote. `JSON.parse` alone would keep the last of a repeated key and drop the others.
 * `where` names the text's place, and `fix` ends the message of a syntax error. No message quotes a value,
 * which may be a secret.
 */
export function parseStrictJson(text: string, where: string, fix: string): unknown {
  const keysByDepth: Set<string>[] = [];
  const onLine = (line: number): string => `on line ${line + 1}`;
  const open = (): void => {
    if (keysByDepth.push(new Set()) <= MAX_DEPTH) return;
    throw new UsageError(`Cannot read ${where} as JSON (it is nested over ${MAX_DEPTH} deep): ${fix}.`);
  };
  const close = (): void => void keysByDepth.pop();
  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty(key, _offset, _length, line, _column, pathOf) {
        const keys = keysByDepth.at(-1);
        if (!keys?.has(key)) return void keys?.add(key);
        const name = [...pathOf(), key].join(".");
        throw new UsageError(`"${name}" is repeated in ${where}, ${onLine(line)}: merge the two, or remove one.`);
      },
      onError(code, _offset, _length, line) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        throw new UsageError(`Cannot read ${where} as JSON (${cause.toLowerCase()} ${onLine(line)}): ${fix}.`);
      },
    },
    { disallowComments: true },
  );
  return JSON.parse(text);
}
