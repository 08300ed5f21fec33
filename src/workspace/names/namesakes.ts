import type { Project } from "./project.js";
import { type Entity, isEntity, type Meaning, nameIn, Resolver } from "./resolver.js";
import type { Binding, FileNames, Scope } from "./scopes.js";

export interface Declared {
  readonly binding: Binding;
  readonly entity: Entity;
}

const MAX_ALIASES = 20;

/** All that one language's files declare under one name, grouped by what has to keep one name. */
export class Namesakes {
  readonly resolver: Resolver;
  readonly declared: Declared[] = [];
  /** Each id leads towards the one that stands for its group. */
  readonly #links = new Map<string, string>();

  constructor(
    readonly project: Project,
    readonly name: string,
    readonly files: readonly FileNames[],
  ) {
    this.resolver = new Resolver(project);
    for (const [key, bindings] of files.flatMap((file) => [...file.bindings])) {
      for (const binding of nameIn(key) === name ? bindings : []) {
        const entity = this.resolver.resolve({ kind: "binding", binding });
        if (isEntity(entity)) this.declared.push({ binding, entity });
      }
    }
    for (const each of this.declared) {
      this.#linkAlias(each);
      this.#linkOverride(each);
    }
  }

  groupOf({ id }: Entity): string {
    let root = id;
    for (let next = this.#links.get(root); next !== undefined; next = this.#links.get(root)) root = next;
    if (root !== id) this.#links.set(id, root);
    return root;
  }

  #link(entity: Entity, other: Meaning): void {
    if (isEntity(other) && this.groupOf(entity) !== this.groupOf(other))
      this.#links.set(this.groupOf(entity), this.groupOf(other));
  }

  /** An import or an export goes with what it stands for, even by way of another name, such as `default`. */
  #linkAlias({ binding, entity }: Declared): void {
    let next = binding.alias && this.resolver.aliasOf(entity, binding);
    for (let count = 0; isEntity(next) && next.name !== this.name && count < MAX_ALIASES; count++) {
      const alias = next.bindings.find((each) => each.alias);
      next = alias && this.resolver.aliasOf(next, alias);
    }
    if (isEntity(next) && next.name === this.name) this.#link(entity, next);
  }

  #linkOverride({ binding, entity }: Declared): void {
    const { resolver } = this;
    const scopes = [...(entity.container?.scopes ?? []), ...(binding.owner ? [] : [binding.scope])].filter(isType);
    for (const base of scopes.flatMap(({ bases }) => bases))
      this.#link(entity, resolver.member(resolver.shapeOf(base), binding.key));
    if (!this.project.dialect.isImplicit?.(binding.scope.node)) return;
    const wanted = [...binding.scope.bindings.keys()];
    for (const { entity: other } of this.declared) {
      const isMethod = other.scopes[0]?.kind === "function";
      if (isMethod && wanted.every((key) => isEntity(resolver.member(other.container, key)))) this.#link(entity, other);
    }
  }
}

function isType({ kind }: Scope): boolean {
  return kind === "class" || kind === "object";
}

export function isMember({ owner, scope }: Binding): boolean {
  return owner !== undefined || isType(scope);
}

/** It lies in a function or a block, and is no member of anything that is declared outside one. */
export function isLocal({ binding, entity }: Declared): boolean {
  const [home = binding.scope] = binding.owner ? (entity.container?.bindings.map(({ scope }) => scope) ?? []) : [];
  if (home.kind === "block" && home.bindings !== home.file.own.bindings) return true;
  for (let scope: Scope | undefined = home; scope; scope = scope.parent) if (scope.kind === "function") return true;
  return false;
}

/** With the names around it, as in `Triangle.area`. */
export function dottedName({ binding, entity }: Declared): string {
  const names = [entity.name];
  let outer: Entity | undefined = entity;
  while (outer.container && outer.container.name !== "") {
    outer = outer.container;
    names.unshift(outer.name);
  }
  for (let scope: Scope | undefined = outer.container?.scopes[0] ?? binding.scope; scope; scope = scope.parent) {
    const isValue = scope.node.field === "value" && (scope.kind === "object" || scope.kind === "function");
    const name = scope.binding?.node.text ?? (isValue ? scope.node.parent?.first?.text : undefined);
    if (name !== undefined && /^[\p{L}\p{N}_$]+$/u.test(name)) names.unshift(name);
  }
  return names.join(".");
}
