import { extname } from "node:path";
import type { Node, QueryCapture } from "web-tree-sitter";
import { parseJson } from "../../core/json.js";
import { languageOf } from "./languages.js";
import { bareName, readTree } from "./parse.js";

/** A function or method that lies in no other. Positions are offsets in the file's text. */
export interface Definition {
  readonly name: string;
  /** Its whole lines, without the last line break. */
  readonly start: number;
  readonly end: number;
  readonly nameEnd: number;
  /** Where its code begins, after the signature and any docstring. */
  readonly codeStart: number;
  /** A docstring, where the language has one inside the body. */
  readonly docstring?: string;
  /** It has a docstring, or a comment just above. */
  readonly documented: boolean;
}

export interface Outline {
  /** Every name that the file defines. */
  readonly names: readonly string[];
  readonly functions: readonly Definition[];
  readonly parses: boolean;
  readonly errorLine?: number;
}

/** A declarator or two may stand between a name and the node that holds its body. */
const MAX_CLIMB = 3;

/** Undefined for a kind of file that curb can't parse. */
export async function outlineOf(path: string, text: string): Promise<Outline | undefined> {
  if (extname(path) === ".json") return { names: [], functions: [], parses: parseJson(text) !== undefined };
  const language = languageOf(path);
  if (!language) return undefined;
  return readTree(text, language, (captures, root) => {
    const functions = outermost(captures, text);
    const isLocal = ({ startIndex: at }: Node): boolean =>
      functions.some(({ nameEnd, end }) => at >= nameEnd && at < end);
    const names = captures.flatMap(({ name, node }) => (name === "definition" && !isLocal(node) ? bareName(node) : []));
    return { names, functions, parses: !root.hasError, errorLine: root.hasError ? firstError(root) : undefined };
  });
}

function outermost(captures: readonly QueryCapture[], text: string): Definition[] {
  const found: Definition[] = [];
  for (const { name, node } of captures) {
    const isNested = node.startIndex < (found.at(-1)?.end ?? 0);
    const definition = name === "definition" && !isNested && functionNamed(node, text);
    if (definition) found.push(definition);
  }
  return found;
}

function functionNamed(name: Node, text: string): Definition | undefined {
  let whole = name.parent;
  for (let climbed = 0; whole && climbed < MAX_CLIMB; climbed++, whole = whole.parent) {
    const inner = whole.childForFieldName("value") ?? whole.childForFieldName("right") ?? whole;
    const body = inner.childForFieldName("body");
    if (!body) continue;
    if (!["parameters", "parameter", "declarator"].some((field) => inner.childForFieldName(field))) return undefined;
    const start = text.lastIndexOf("\n", whole.startIndex) + 1;
    const lineEnd = text.indexOf("\n", whole.endIndex);
    const first = body.firstNamedChild;
    const docstring =
      first?.type === "expression_statement" &&
      first.firstNamedChild?.type === "string" &&
      body.firstChild?.id === first.id
        ? first
        : undefined;
    const above = start > 1 ? whole.tree.rootNode.descendantForIndex(start - 2) : undefined;
    return {
      name: bareName(name),
      start,
      end: lineEnd < 0 ? text.length : lineEnd,
      nameEnd: name.endIndex,
      codeStart: docstring?.endIndex ?? body.startIndex,
      docstring: docstring?.text,
      documented: docstring !== undefined || above?.isExtra === true,
    };
  }
  return undefined;
}

function firstError(root: Node): number {
  let node = root;
  for (let next: Node | null | undefined = root; next; next = node.children.find((child) => child?.hasError))
    node = next;
  return node.startPosition.row + 1;
}
