import type { Language, Node, Parser, Query, QueryCapture } from "web-tree-sitter";
import { loadParser } from "../tree-sitter.js";
import type { SourceLanguage } from "./languages.js";

export const KINDS = ["definition", "callers", "imports"] as const;
export type Kind = (typeof KINDS)[number];

export interface Occurrence {
  readonly name: string;
  readonly kind: Kind;
  readonly line: number;
  readonly offset: number;
  /** The innermost class or the like around it. */
  readonly owner?: string;
}

export type TreeReader = <Result>(
  source: string,
  read: (root: Node, captures: () => readonly QueryCapture[]) => Result,
) => Result | undefined;

interface Grammar {
  readonly parser: Parser;
  readonly query: Query;
}

/** Parsing blocks the event loop, and error recovery can crawl on a file that isn't what its name says. */
const MAX_FILE_MS = 3000;
/** Keeps "-", as in the module name "user-store". */
const IMPORTED_WORD_OR_BREAK = /[\p{L}\p{N}_$-]+|\n/gu;

const grammars = new Map<SourceLanguage, Promise<Grammar>>();

async function loadGrammar({ grammar, query }: SourceLanguage): Promise<Grammar> {
  const parser = await loadParser(grammar);
  const { Query } = await import("web-tree-sitter");
  return { parser, query: new Query(parser.language as Language, query) };
}

export async function parseSymbols(source: string, language: SourceLanguage): Promise<Occurrence[]> {
  return (await readTree(source, language, occurrencesOf)) ?? [];
}

/** Undefined where parsing takes too long. No node outlives `read`. */
export async function readTree<Result>(
  source: string,
  language: SourceLanguage,
  read: (captures: readonly QueryCapture[], root: Node) => Result,
): Promise<Result | undefined> {
  return (await treeReader(language))(source, (root, captures) => read(captures(), root));
}

/** Loads a language, for a caller that can't wait between files. */
export async function treeReader(language: SourceLanguage): Promise<TreeReader> {
  if (!grammars.has(language)) grammars.set(language, loadGrammar(language));
  const { parser, query } = await (grammars.get(language) as Promise<Grammar>);
  return (source, read) => {
    const deadline = performance.now() + MAX_FILE_MS;
    const limit = { progressCallback: () => performance.now() > deadline };
    // The grammar refuses a bare "&" in JSX text. "|" is valid there, and wherever else "&" is.
    const tree = parser.parse(language.hasJsx ? source.replaceAll("&", "|") : source, null, limit);
    if (!tree) {
      // Otherwise the next file would resume this one's parse.
      parser.reset();
      return undefined;
    }
    try {
      return read(tree.rootNode, () => query.captures(tree.rootNode, limit));
    } finally {
      // WASM memory is not garbage collected.
      tree.delete();
    }
  };
}

function occurrencesOf(captures: readonly QueryCapture[]): Occurrence[] {
  const found: Occurrence[] = [];
  const owners: { name: string; end: number }[] = [];
  for (const { name: capture, node } of captures) {
    while ((owners.at(-1)?.end ?? Infinity) <= node.startIndex) owners.pop();
    if (capture === "owner") {
      owners.push({ name: bareName(node), end: node.parent?.endIndex ?? 0 });
    } else if (capture === "imports") {
      addImportedWords(node, found);
    } else if (capture === "definition" || capture === "callers") {
      const [line, offset] = [node.startPosition.row + 1, node.startIndex];
      found.push({ name: bareName(node), kind: capture, line, offset, owner: owners.at(-1)?.name });
    }
  }
  return found;
}

/** `b` for `a::b<T>`, `a<T>::b` and `#b`. */
export function bareName({ text }: Node): string {
  if (!/[<:#]/.test(text)) return text;
  const qualified = text.replace(/<.*>/s, "");
  return qualified.slice(Math.max(qualified.lastIndexOf(":"), qualified.lastIndexOf("#")) + 1).trim();
}

/** Every word counts, so that an import is found by its module as well as by what it brings in. */
function addImportedWords(statement: Node, found: Occurrence[]): void {
  let line = statement.startPosition.row + 1;
  for (const { 0: name, index } of statement.text.matchAll(IMPORTED_WORD_OR_BREAK)) {
    if (name === "\n") line++;
    else found.push({ name, kind: "imports", line, offset: statement.startIndex + index });
  }
}
