import { extname } from "node:path";
import type { Node, QueryCapture } from "web-tree-sitter";
import { parseJson } from "../../core/json.js";
import { lineEndAt } from "../../core/text.js";
import { languageOf } from "./languages.js";
import { bareName, readTree } from "./parse.js";
import { qualifiedNames } from "./qualified-names.js";

/** A function, class, type or constant that lies in no function. Positions are offsets in the file's text. */
export interface Declaration {
  readonly name: string;
  /** No other in its file has the same: `Triangle.area`, and `Triangle.area#2` for an overload or a setter. */
  readonly qualifiedName: string;
  /** Its whole lines, without the last line break. */
  readonly start: number;
  readonly end: number;
}

/** A function or method that lies in no other. */
export interface Definition extends Declaration {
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
  /** The functions and all else, in the file's order, so a class comes before its members. */
  readonly declarations: readonly Declaration[];
  readonly parses: boolean;
}

type Body = Omit<Definition, "name" | "qualifiedName">;

/** A declarator or two may stand between a name and the node that holds its body. */
const MAX_CLIMB = 3;

/** Undefined for a kind of file that curb can't parse. */
export async function outlineOf(path: string, text: string): Promise<Outline | undefined> {
  if (extname(path) === ".json")
    return { names: [], functions: [], declarations: [], parses: parseJson(text) !== undefined };
  const language = languageOf(path);
  if (!language) return undefined;
  return readTree(text, language, (captures, root) => {
    const { functions, declarations } = declaredIn(captures, text);
    const names = declarations.map(({ name }) => name);
    return { names, functions, declarations, parses: !root.hasError };
  });
}

/** Whether a line is a comment, a decorator or an attribute, which belongs to the declaration under it. */
export function isPreamble(line: string): boolean {
  return /^\s*(\/[/*]|[*@]|#[ [])/.test(line);
}

/** What a qualified name stands for in a file as it is now. */
export function declarationNamed(outline: Outline | undefined, qualifiedName: string): Declaration | undefined {
  return outline?.declarations.find((each) => each.qualifiedName === qualifiedName);
}

function declaredIn(captures: readonly QueryCapture[], text: string): Pick<Outline, "functions" | "declarations"> {
  const bodies = new Map<number, Body>();
  let last: Body | undefined;
  const outer = captures.filter(({ name, node }) => {
    if (last && node.startIndex >= last.nameEnd && node.startIndex < last.end) return false;
    const body = name === "definition" ? functionNamed(node, text) : undefined;
    if (body) bodies.set(node.startIndex, body);
    last = body ?? last;
    return true;
  });
  const qualified = qualifiedNames(outer, ({ startIndex }) => bodies.has(startIndex));
  const functions: Definition[] = [];
  const declarations = new Map<number, Declaration>();
  for (const { name: capture, node } of outer) {
    // Two patterns of a query may capture one name.
    if (capture !== "definition" || declarations.has(node.startIndex)) continue;
    const names = { name: bareName(node), qualifiedName: qualified.get(node.startIndex) as string };
    const body = bodies.get(node.startIndex);
    const definition = body && { ...names, ...body };
    if (definition) functions.push(definition);
    declarations.set(node.startIndex, definition ?? { ...names, ...wholeLines(node.parent ?? node, text) });
  }
  return { functions, declarations: [...declarations.values()] };
}

function wholeLines({ startIndex, endIndex }: Node, text: string): Pick<Declaration, "start" | "end"> {
  // A preprocessor's node holds its own line break.
  return { start: text.lastIndexOf("\n", startIndex) + 1, end: lineEndAt(text, endIndex - 1) };
}

function functionNamed(name: Node, text: string): Body | undefined {
  let whole = name.parent;
  for (let climbed = 0; whole && climbed < MAX_CLIMB; climbed++, whole = whole.parent) {
    const inner = whole.childForFieldName("value") ?? whole.childForFieldName("right") ?? whole;
    const body = inner.childForFieldName("body");
    if (!body) continue;
    if (!["parameters", "parameter", "declarator"].some((field) => inner.childForFieldName(field))) return undefined;
    const { start, end } = wholeLines(whole, text);
    const first = body.firstNamedChild;
    const docstring =
      first?.type === "expression_statement" &&
      first.firstNamedChild?.type === "string" &&
      body.firstChild?.id === first.id
        ? first
        : undefined;
    const above = start > 1 ? whole.tree.rootNode.descendantForIndex(start - 2) : undefined;
    return {
      start,
      end,
      nameEnd: name.endIndex,
      codeStart: docstring?.endIndex ?? body.startIndex,
      docstring: docstring?.text,
      documented: docstring !== undefined || above?.isExtra === true,
    };
  }
  return undefined;
}
