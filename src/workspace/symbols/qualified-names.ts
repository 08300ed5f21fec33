import type { Node, QueryCapture } from "web-tree-sitter";
import { bareName } from "./parse.js";

/**
 * Each defined name with the names around it, such as `Triangle.area`, by the offset of the name. Namesakes are
 * numbered from the second on, as in `area#2`. Those that `hasBody` picks count first, so that a function keeps its
 * plain name beside its prototypes.
 */
export function qualifiedNames(
  captures: readonly QueryCapture[],
  hasBody: (name: Node) => boolean,
): Map<number, string> {
  const named: { node: Node; dotted: string }[] = [];
  const scopes: { start: number; end: number; dotted: string }[] = [];
  for (const { name: capture, node } of captures) {
    if (capture !== "definition" && capture !== "owner") continue;
    // A class is captured twice, as a definition and as an owner. Names of one statement, `A, B = 1, 2`, are siblings.
    const start = node.parent?.startIndex ?? 0;
    const end = node.parent?.endIndex ?? 0;
    const isOver = (scope: (typeof scopes)[number]): boolean =>
      scope.end <= node.startIndex || (scope.start === start && scope.end === end);
    for (let last = scopes.at(-1); last && isOver(last); last = scopes.at(-1)) scopes.pop();
    const dotted = [scopes.at(-1)?.dotted, ...writtenOwners(node), bareName(node)].filter(Boolean).join(".");
    scopes.push({ start, end, dotted });
    if (capture === "definition" && named.at(-1)?.node.id !== node.id) named.push({ node, dotted });
  }

  const counts = new Map<string, number>();
  const names = new Map<number, string>();
  for (const { node, dotted } of named.toSorted((a, b) => Number(hasBody(b.node)) - Number(hasBody(a.node)))) {
    const count = (counts.get(dotted) ?? 0) + 1;
    counts.set(dotted, count);
    names.set(node.startIndex, count === 1 ? dotted : `${dotted}#${count}`);
  }
  return names;
}

/** A qualified name as the code spells it, without the number of a namesake. */
export function withoutOrdinal(qualifiedName: string): string {
  return qualifiedName.replace(/#\d+$/, "");
}

/** The owner that a definition names itself: Go's receiver, C++'s `A::f`, or JavaScript's `A.prototype.f = …`. */
function writtenOwners(name: Node): string[] {
  if (name.type === "qualified_identifier") return name.text.replace(/<.*>/s, "").split("::").slice(0, -1);
  const { parent } = name;
  const receiver = parent?.childForFieldName("receiver")?.descendantsOfType("type_identifier")[0];
  if (receiver) return [receiver.text];
  const object = parent?.type === "member_expression" ? parent.childForFieldName("object")?.text : undefined;
  if (!object || !/^[\p{L}\p{N}_$.]+$/u.test(object)) return [];
  return object.split(".").filter((part) => !["prototype", "module", "exports", "this"].includes(part));
}
