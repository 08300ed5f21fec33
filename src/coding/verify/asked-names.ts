import { wordsIn } from "../context/mentions.js";

/** A name in backticks, or one that is written as a call. */
const CODE_NAME = /`(?:[\w$]+\.)?([\w$]+)(?:\([^`\n]*)?`|(?<![\w$.])([\w$]+)\(/g;

/** The names that a task writes as code, and that none of the texts has. A plain word may be only an example's. */
export function missingNames(task: string, texts: readonly string[]): string[] {
  const known = wordsIn(task);
  const asked = [...task.matchAll(CODE_NAME)].flatMap(([whole, quoted, called]) => {
    const name = (quoted ?? called) as string;
    return known.has(name) && (isCompound(name) || (quoted && whole.includes("("))) ? name : [];
  });
  return [...new Set(asked)].filter((name) => !texts.some((text) => text.includes(name)));
}

/** Such as `load_rows` or `loadRows`, which no sentence has by chance. */
export function isCompound(name: string): boolean {
  return /[a-z\d][_A-Z]/.test(name);
}
