import { literally } from "../../core/patterns.js";

/** One part of a path pattern, between slashes. */
export interface WildcardPart {
  /** Absent for `**`, which stands for any number of names. */
  readonly matches?: (name: string) => boolean;
  readonly next?: WildcardPart;
}

const TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]])*\]|[@?*+]?\(|./gsu;
const WILDCARDS: Readonly<Record<string, string>> = { "*": ".*", "?": "." };

/** Takes time in proportion to pattern and name, where a regular expression of JavaScript's could take years. */
export async function compileParts(pattern: readonly string[]): Promise<WildcardPart | undefined> {
  const { RE2JS } = await import("re2js");
  const compile = (source: string): ((name: string) => boolean) => {
    try {
      const regex = RE2JS.compile(source, RE2JS.DOTALL);
      return (name) => regex.testExact(name);
    } catch {
      // As in a shell, brackets that don't pair up are plain text.
      return () => false;
    }
  };
  const matcherFor = (text: string): ((name: string) => boolean) => {
    const [, unwanted, rest] = /^!(\(.*\))(.*)$/s.exec(text) ?? [];
    if (unwanted) {
      const [any, excluded] = [compile(asPattern(`*${rest}`)), compile(asPattern(unwanted + rest))];
      return (name) => any(name) && !excluded(name);
    }
    // Web frameworks name folders (auth) and [id], so brackets may also be meant as they stand.
    const readings = [...new Set([asPattern(text), Array.from(text, plainOrWild).join("")])].map(compile);
    return (name) => readings.some((matches) => matches(name));
  };
  return pattern.reduceRight<WildcardPart | undefined>(
    (next, text) => (text === "**" ? { next } : { matches: matcherFor(text.normalize()), next }),
    undefined,
  );
}

/** Takes one name of a path: whether a pattern ends with it, and the parts that a name below it may match. */
export function advance(parts: Iterable<WildcardPart>, name: string): { matched: boolean; below: Set<WildcardPart> } {
  const composed = name.normalize();
  const below = new Set<WildcardPart>();
  const reachable = new Set(parts);
  let matched = false;
  for (const part of reachable) {
    if (!part.matches) {
      below.add(part);
      if (part.next) reachable.add(part.next);
      else matched = true;
    } else if (part.matches(composed)) {
      if (part.next) below.add(part.next);
      else matched = true;
    }
  }
  return { matched, below };
}

function plainOrWild(char: string): string {
  return WILDCARDS[char] ?? literally(char);
}

function asPattern(text: string): string {
  const repeats: string[] = [];
  return text.replace(TOKEN, (token) => {
    if (token.startsWith("\\")) return literally(token.slice(1) || token);
    if (token.length > 1 && token.startsWith("[")) return token.replace(/^\[!/, "[^");
    if (token.endsWith("(")) {
      repeats.push(token.replace(/@?\($/, ""));
      return "(?:";
    }
    if (repeats.length > 0 && token === ")") return `)${repeats.pop()}`;
    return repeats.length > 0 && token === "|" ? token : plainOrWild(token);
  });
}
