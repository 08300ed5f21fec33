import type { Node } from "web-tree-sitter";
import { languageOf, type SourceLanguage } from "../../workspace/symbols/languages.js";
import { readTree } from "../../workspace/symbols/parse.js";
import { TaskFlaw } from "./task.js";

interface Cut {
  readonly from: number;
  readonly to: number;
  readonly leaving?: string;
}

async function readPython<Result>(source: string, read: (root: Node) => Result): Promise<Result> {
  const result = await readTree(source, languageOf("any.py") as SourceLanguage, (_, root) => read(root));
  if (result === undefined) throw new TaskFlaw("one of its files takes too long to parse.");
  return result;
}

/** The model that wrote a bug often says in a comment what it changed. */
export async function withoutNewComments(source: string, original: string): Promise<string> {
  const known = await readPython(
    original,
    (root) => new Set(root.descendantsOfType("comment").map(({ text }) => text)),
  );
  const cuts = await readPython(source, (root) =>
    root
      .descendantsOfType("comment")
      .filter(({ text }) => !known.has(text))
      .map((comment) => ({ from: comment.startIndex, to: comment.startIndex + comment.text.trimEnd().length })),
  );
  return without(source, cuts);
}

/** Without the functions and methods of these names, with their decorators and the comments just above them. */
export async function withoutFunctions(source: string, names: ReadonlySet<string>): Promise<string> {
  const cuts = await readPython(source, (root) => {
    const gone = root
      .descendantsOfType("function_definition")
      .filter((node) => names.has(node.childForFieldName("name")?.text ?? ""))
      .map((node) => (node.parent?.type === "decorated_definition" ? node.parent : node));
    const isKept = (node: Node): boolean => node.type !== "comment" && !gone.some(({ id }) => id === node.id);
    return gone.map((node): Cut => {
      let first = node;
      while (first.previousSibling?.type === "comment") first = first.previousSibling;
      const empties = node.parent?.type === "block" && !node.parent.namedChildren.some(isKept);
      return { from: first.startIndex, to: node.endIndex, leaving: empties ? "pass" : undefined };
    });
  });
  return without(source, cuts);
}

/** A cut takes the blanks before it, and its whole line where nothing else is on it. */
function without(source: string, cuts: readonly Cut[]): string {
  let [kept, at] = ["", 0];
  for (const { from, to, leaving } of cuts) {
    if (from < at) continue;
    const before = source.slice(at, from);
    kept += leaving === undefined ? before.replace(/(\r?\n)?[ \t]*$/, "") : before + leaving;
    at = to;
  }
  return kept + source.slice(at);
}
