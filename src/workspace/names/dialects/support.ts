import type { Declare, Ref, Scope, SyntaxNode } from "../scopes.js";

export function wordSet(words: string): Set<string> {
  return new Set(words.trim().split(/\s+/));
}

/** One way to declare, for several types of node. */
export function forEach(types: string, declare: Declare): Record<string, Declare> {
  return Object.fromEntries([...wordSet(types)].map((type) => [type, declare]));
}

export function nameRef(at: SyntaxNode, key: string = at.text): Ref {
  return { kind: "name", key, at };
}

export function memberRef(of: Ref | undefined, key: string | undefined): Ref | undefined {
  return key === undefined ? undefined : { kind: "member", of, key };
}

export function listRef(...elements: (Ref | undefined)[]): Ref {
  return { kind: "list", of: elements };
}

export function elementRef(of: Ref | undefined): Ref {
  return { kind: "element", of };
}

export function scopeRef(scope: Scope | undefined): Ref | undefined {
  return scope && { kind: "scope", scope };
}

/** The scope itself, or the nearest around it, of one of these kinds. */
export function nearest(scope: Scope | undefined, ...kinds: Scope["kind"][]): Scope | undefined {
  let found = scope;
  while (found && !kinds.includes(found.kind)) found = found.parent;
  return found;
}

/** For text that has no tree: a word after a dot or `::` is a member of the word before it. */
export function refByNeighbour(word: SyntaxNode, key: string = word.text): Ref | undefined {
  const siblings = word.parent?.children ?? [];
  const previous = siblings[siblings.lastIndexOf(word) - 1];
  const between = word.source.slice(previous?.end ?? word.parent?.start, word.start).trim();
  const [joint] = /(?:(?<!\.)\.|::|->)$/.exec(between) ?? [];
  if (!joint) return nameRef(word, key);
  return memberRef(joint === between ? previous : undefined, key);
}
