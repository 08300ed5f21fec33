import { languageOf } from "./languages.js";
import type { Kind } from "./parse.js";

export interface WantedName {
  readonly name: string;
  readonly owner?: string;
}

const DECLARING_WORDS =
  /^(?:(?:export|default|pub|public|private|static|async|def|fn|func|function|class|struct|enum|interface|trait|type|const|let|var|new)\s+)+/;
const GO_RECEIVER = /^\((?:\w+\s+)?\*?(\w+)\)\s*/;

/** The symbol in what a model writes: `foo()`, `def foo(a):`, `int *foo`, `Class.method`, `a::b`, `utils.py`. */
export function wantedName(written: string, kind: Kind): WantedName | undefined {
  const text = written.replace(/[`'"]/g, "").trim();
  const path =
    kind === "imports"
      ? modulePath(text)
      : (text
          .replace(DECLARING_WORDS, "")
          .replace(GO_RECEIVER, "$1.")
          .split(/[(<={]|:\s|\sextends\s/)[0] as string);
  const words = (path.trim().split(/\s+/).at(-1) as string).match(
    kind === "imports" ? /[\p{L}\p{N}_$-]+/gu : /[\p{L}\p{N}_$]+/gu,
  );
  return words ? { name: words.at(-1) as string, owner: words.at(-2) } : undefined;
}

function modulePath(text: string): string {
  return languageOf(text) ? text.slice(0, text.lastIndexOf(".")) : text;
}
