import { wordsIn } from "../context/mentions.js";

/** In backticks, or written as a call, a name that has an underscore or a capital inside it. */
const CODE_NAME = /`(?:[\w$]+\.)?([\w$]+)(?:\([^`\n]*)?`|(?<![\w$.])([\w$]+)\(/g;
const COMPOUND = /[a-z\d][_A-Z]/;

/** The names that a task writes as code, and that none of the texts has. A plain word may be only an example's. */
export function missingNames(task: string, texts: readonly string[]): string[] {
  const known = wordsIn(task);
  const asked = [...task.matchAll(CODE_NAME)].flatMap(([whole, quoted, called]) => {
    const name = (quoted ?? called) as string;
    return known.has(name) && (COMPOUND.test(name) || (quoted && whole.includes("("))) ? name : [];
  });
  return [...new Set(asked)].filter((name) => !texts.some((text) => text.includes(name)));
}
