/** A name in backticks, or one that is written as a call. */
const CODE_NAME = /`(?:[\w$]+\.)?([\w$]+)(?:\([^`\n]*)?`|(?<![\w$.])([\w$]+)\(/g;
const MAX_SCANNED_CHARS = 4000;

/** The names that a task writes as code, and that none of the texts has. Those that are not `certain` may be an example's. */
export function missingNames(task: string, texts: readonly string[]): { name: string; certain: boolean }[] {
  const names = new Map<string, boolean>();
  for (const [whole, quoted, called = ""] of task.slice(0, MAX_SCANNED_CHARS).matchAll(CODE_NAME)) {
    const name = quoted ?? called;
    if (!texts.some((text) => hasWord(text, name)))
      names.set(name, names.get(name) || isCompound(name) || (quoted !== undefined && whole.includes("(")));
  }
  return [...names].map(([name, certain]) => ({ name, certain }));
}

export function hasWord(text: string, word: string): boolean {
  return new RegExp(`(?<![\\w$])${word.replaceAll("$", "\\$")}(?![\\w$])`).test(text);
}

/** Such as `load_rows` or `loadRows`, which no sentence has by chance. */
export function isCompound(name: string): boolean {
  return /[a-z\d][_A-Z]/.test(name);
}
