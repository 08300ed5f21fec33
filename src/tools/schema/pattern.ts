import { RE2JS } from "re2js";
import { nativeRegExp } from "../../core/patterns.js";

interface Matcher {
  test(text: string): boolean;
}

/** The space characters of JavaScript's `\s`. RE2's has only those of ASCII. */
const SPACES = "\\t-\\r\\p{Z}\\x{FEFF}";

/**
 * Matches in linear time. RE2 has no lookaround or backreference, so a pattern with one runs in JavaScript's own
 * engine, where only the validator's time limit bounds it. Compiled on first use, which is under that limit too.
 */
export function compilePattern(source: string): Matcher & { toString(): string } {
  let matcher: Matcher | undefined;
  return {
    test(text) {
      matcher ??= linearRegExp(source) ?? (nativeRegExp(source) as RegExp);
      return matcher.test(text);
    },
    // Ajv tells patterns apart by this.
    toString: () => source,
  };
}

function linearRegExp(source: string): Matcher | undefined {
  try {
    return RE2JS.compile(withUnicodeSpaces(RE2JS.translateRegExp(source)));
  } catch {
    return undefined;
  }
}

function withUnicodeSpaces(source: string): string {
  let inClass = false;
  return source.replace(/\\.|[[\]]/gs, (token) => {
    if (token === "[" || token === "]") inClass = token === "[";
    if (token === "\\s") return inClass ? SPACES : `[${SPACES}]`;
    return token === "\\S" && !inClass ? `[^${SPACES}]` : token;
  });
}
