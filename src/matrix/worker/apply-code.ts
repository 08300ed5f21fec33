import { languageOf } from "../../workspace/symbols/languages.js";
import { parseSymbols } from "../../workspace/symbols/parse.js";

/** A line that is blank, or belongs to no body: not indented, and closing nothing. */
const FLAT_LINE = /^($|[^\s)\]}])/;

interface Outline {
  /** What stands before the first definition. */
  readonly head: readonly string[];
  readonly imports: readonly string[];
  /** Top-level ones by name, each with the lines up to the next. */
  readonly definitions: ReadonlyMap<string, readonly string[]>;
  /** Statements after the last definition, such as exports or examples. */
  readonly tail: readonly string[];
}

/**
 * Pastes code as a person would: each block goes to the file that defines most of its names, and replaces those
 * definitions. Code that fits nowhere replaces the file, if there is only one. Returns the files that it wrote.
 */
export async function applyCode(
  blocks: readonly string[],
  sources: ReadonlyMap<string, string>,
): Promise<Map<string, string>> {
  const written = new Map<string, string>();
  for (const block of blocks) {
    let best: { path: string; shared: number; content: string } | undefined;
    for (const [path, original] of sources) {
      const [file, code] = [await outline(written.get(path) ?? original, path), await outline(block, path)];
      const shared = [...code.definitions.keys()].filter((name) => file.definitions.has(name)).length;
      if (shared > (best?.shared ?? 0)) best = { path, shared, content: paste(code, file) };
    }
    if (best) written.set(best.path, best.content);
  }
  const [onlyPath, another] = sources.keys();
  if (written.size === 0 && onlyPath && !another && blocks[0]) written.set(onlyPath, `${blocks[0]}\n`);
  return written;
}

function paste(code: Outline, file: Outline): string {
  const imports = code.imports.filter((line) => !file.imports.includes(line));
  const pasted = [...code.definitions.values()].flat();
  const names = [...file.definitions.keys()];
  const place = names.findLast((name) => code.definitions.has(name));
  const body = [...file.definitions].flatMap(([name, lines]) => {
    if (name === place) return [...pasted, ""];
    return code.definitions.has(name) ? [] : lines;
  });
  return `${[...imports, ...file.head, ...body, ...file.tail].join("\n").trimEnd()}\n`;
}

async function outline(source: string, path: string): Promise<Outline> {
  const language = languageOf(path);
  const lines = source.trimEnd().split("\n");
  const symbols = (language ? await parseSymbols(source, language) : []).filter(({ line }) =>
    FLAT_LINE.test(lines[line - 1] ?? " "),
  );
  const importLines = new Set(symbols.filter(({ kind }) => kind === "imports").map(({ line }) => line));
  const starts = symbols
    .filter(({ kind, line }) => kind === "definition" && !importLines.has(line))
    .map(({ name, line }) => ({
      name,
      // With its decorators.
      at: lines.findLastIndex((text, index) => index < line - 1 && !text.startsWith("@")) + 1,
    }));
  const lastOfBody = Math.max(
    lines.findLastIndex((line) => !FLAT_LINE.test(line)),
    starts.at(-1)?.at ?? 0,
  );
  const ends = [...starts.slice(1).map(({ at }) => at), lastOfBody + 1];
  return {
    head: lines.slice(0, starts[0]?.at),
    imports: lines.filter((_, index) => importLines.has(index + 1)),
    definitions: new Map(starts.map(({ name, at }, index) => [name, lines.slice(at, ends[index])])),
    tail: lines.slice(lastOfBody + 1),
  };
}
