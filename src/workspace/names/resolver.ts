import type { Project } from "./project.js";
import {
  type Binding,
  type FileNames,
  FOREIGN,
  type Ref,
  type Scope,
  type SyntaxNode,
  WHOLE_EXPORT,
} from "./scopes.js";
import { TreeNode } from "./tree-node.js";

/** One thing of the code, such as a module, a class, a method or a variable, with all the places that declare it. */
export interface Entity {
  readonly id: string;
  readonly name: string;
  /** What it is a member of. */
  readonly container?: Entity;
  readonly unit: string;
  readonly bindings: readonly Binding[];
  /** Its bodies. */
  readonly scopes: readonly Scope[];
  /** It is a collection of these. */
  readonly element?: Entity;
}

/** Undefined where the syntax doesn't tell. */
export type Meaning = Entity | typeof FOREIGN | undefined;

/** Real chains of aliases and calls are far shorter. */
const MAX_DEPTH = 200;

export function isEntity(meaning: Meaning): meaning is Entity {
  return meaning !== undefined && meaning !== FOREIGN;
}

/** A key without its mark. */
export function nameIn(key: string): string {
  return key.replace(/(?:\(\)|\.)$/, "");
}

/** Finds what a name refers to, across files. An instance counts as its class. */
export class Resolver {
  readonly #meanings = new Map<Ref, Meaning>();
  readonly #shapes = new Map<string, Meaning>();
  readonly #declared = new Map<string, Entity | undefined>();
  readonly #units = new Map<string, string | undefined>();
  #depth = 0;

  constructor(private readonly project: Project) {}

  /** What a reference names. An import is a thing of its own here, whose `alias` leads on. */
  resolve(ref: Ref | undefined): Meaning {
    return ref && this.#once(this.#meanings, ref, () => this.#resolve(ref));
  }

  /** What has the members of an expression: its class, its module, or the object that it was given. */
  shapeOf(ref: Ref | undefined): Meaning {
    return this.#shape(this.resolve(ref));
  }

  /** What an import or an export stands for, one step on. */
  aliasOf(entity: Entity, { alias }: Binding): Meaning {
    const next = this.resolve(alias);
    // A package that imports its own submodule finds that very import first.
    return isEntity(next) && next.id === entity.id ? this.#submodule(entity.container, entity.name) : next;
  }

  /** A member that something has or inherits. */
  member(of: Meaning, key: string, seen: Set<string> = new Set()): Meaning {
    if (!isEntity(of)) return of;
    if (of.element) return FOREIGN;
    if (seen.has(of.id)) return undefined;
    seen.add(of.id);
    const found = this.declared(of, key) ?? this.#inherited(of.scopes, key, seen);
    return found ?? this.#submodule(of, key);
  }

  /** A member that something declares itself. `known` is one declaration of it, which may be in any file. */
  declared(container: Entity, key: string, known?: Binding): Entity | undefined {
    const id = `${container.id}:${key}`;
    const make = (bindings: readonly Binding[]): Entity | undefined => {
      const scopes = bindings.flatMap(({ body }) => body ?? []);
      return bindings.length > 0
        ? { id, name: nameIn(key), container, unit: container.unit, bindings, scopes }
        : undefined;
    };
    if (!this.#declared.has(id)) this.#declared.set(id, make(this.#bindingsIn(container, key)));
    return this.#declared.get(id) ?? make(known ? [known] : []);
  }

  /** What a bare name refers to at a place. */
  lookup(key: string, at: SyntaxNode): Meaning {
    for (let scope: Scope | undefined = at.scope; scope; scope = scope.parent) {
      const found = this.#lookIn(scope, key, at) ?? (scope.kind === "module" ? FOREIGN : undefined);
      if (found) return found;
    }
    return FOREIGN;
  }

  /** What a binding is a member of. */
  ownerOf({ owner, scope }: Binding): Meaning {
    return owner ? this.shapeOf(owner) : this.containerOf(scope);
  }

  containerOf(scope: Scope): Meaning {
    const { file, node, binding, owner } = scope;
    const unit = this.project.unitOf(file);
    if (owner) return this.shapeOf(owner);
    if (scope === file.module) return { id: unit, name: "", unit, bindings: [], scopes: [scope] };
    if (scope === file.exports) return this.#module(unit);
    if (binding && scope.kind !== "function") return this.resolve({ kind: "binding", binding });
    const own = scope.bindings === file.own.bindings;
    return {
      id: `${file.path}@${own ? "" : `${node.start}-${node.end}${scope.kind}`}`,
      name: "",
      unit,
      bindings: [],
      scopes: [scope],
    };
  }

  #resolve(ref: Ref): Meaning {
    if (ref instanceof TreeNode) {
      const { file } = ref.scope;
      const token = file.tokenAt(ref);
      return this.resolve(token ? token.refs.at(-1) : file.dialect.refOf(ref, file));
    }
    switch (ref.kind) {
      case "name":
        return this.lookup(ref.key, ref.at);
      case "member":
        return this.member(this.shapeOf(ref.of), ref.key);
      case "argument":
        return this.#parameter(this.shapeOf(ref.of), ref.key);
      case "call":
        return this.#result(this.shapeOf(ref.of));
      case "list": {
        const element = this.#common(ref.of);
        return isEntity(element)
          ? { id: `${element.id}[]`, name: "", unit: "", bindings: [], scopes: [], element }
          : FOREIGN;
      }
      case "element": {
        const list = this.shapeOf(ref.of);
        return isEntity(list) ? list.element : undefined;
      }
      case "module":
        return this.#imported(ref.specifier, ref.from);
      case "binding": {
        const owner = this.ownerOf(ref.binding);
        return isEntity(owner) ? this.declared(owner, ref.binding.key, ref.binding) : owner;
      }
      case "scope":
        return this.containerOf(ref.scope);
      case "either": {
        const meanings = ref.refs.map((each) => this.resolve(each));
        return meanings.find(isEntity) ?? meanings.at(-1);
      }
      case "foreign":
        return FOREIGN;
    }
  }

  #lookIn(scope: Scope, key: string, at: SyntaxNode): Meaning {
    const { kind, file } = scope;
    if (kind === "object") return undefined;
    const isShared = kind === "module" || kind === "namespace" || (kind === "class" && file.dialect.inheritsBareNames);
    const near = (kind === "module" ? file.own : scope).bindings.get(key);
    const binding = near?.find(({ from = 0 }) => from <= at.start);
    if (binding) return this.resolve({ kind: "binding", binding });
    if (!isShared) return kind === "class" ? undefined : this.#inherited([scope], key, new Set());
    const container = this.containerOf(scope);
    return isEntity(container)
      ? (this.declared(container, key) ?? this.#inherited([scope, ...container.scopes], key, new Set([container.id])))
      : undefined;
  }

  #inherited(scopes: readonly Scope[], key: string, seen: Set<string>): Entity | undefined {
    for (const base of scopes.flatMap(({ bases }) => bases)) {
      const found = this.member(this.shapeOf(base), key, seen);
      if (isEntity(found)) return found;
    }
    return undefined;
  }

  #bindingsIn(container: Entity, key: string): Binding[] {
    const { project } = this;
    const [scope] = container.scopes;
    if (
      container.name === "" &&
      (scope?.kind === "block" || (scope?.kind === "function" && !scope.file.dialect.hasExports))
    )
      return scope.bindings.get(key) ?? [];
    // What stands for the whole module, or for its default export, need not be spelled in it.
    const word = key === WHOLE_EXPORT ? "" : nameIn(key);
    const spread = project.dialect.spreadsMembers && container.name !== "" ? project.holding(container.name) : [];
    const paths = new Set([
      ...project.holding(word, container.unit),
      ...spread.filter((path) => project.sources.get(path)?.includes(word)),
    ]);
    return [...paths]
      .flatMap((path) => project.file(path)?.bindings.get(key) ?? [])
      .filter((binding) => {
        const owner = this.ownerOf(binding);
        return isEntity(owner) && owner.id === container.id;
      });
  }

  #imported(specifier: string, from: FileNames): Meaning {
    const key = `${from.path}\0${specifier}`;
    if (!this.#units.has(key)) this.#units.set(key, from.dialect.findUnit(specifier, from, this.project));
    const unit = this.#units.get(key);
    if (unit === undefined) return FOREIGN;
    const module = this.#module(unit);
    return (from.dialect.hasExports && this.declared(module, WHOLE_EXPORT)) || module;
  }

  #module(unit: string): Entity {
    const { dialect, units } = this.project;
    const files = dialect.sharesUnits ? [] : (units.get(unit) ?? []).flatMap((path) => this.project.file(path) ?? []);
    const scopes = files.map((file) => (dialect.hasExports ? file.exports : file.module));
    return { id: dialect.hasExports ? `${unit}\0exports` : unit, name: "", unit, bindings: [], scopes };
  }

  #submodule(of: Entity | undefined, name: string): Entity | undefined {
    if (of === undefined || of.id !== of.unit) return undefined;
    const unit = of.unit === "." ? name : `${of.unit}/${name}`;
    return [...this.project.units.keys()].some((each) => `${each}/`.startsWith(`${unit}/`))
      ? this.#module(unit)
      : undefined;
  }

  #shape(meaning: Meaning): Meaning {
    if (!isEntity(meaning) || meaning.bindings.length === 0 || meaning.scopes.length > 0) return meaning;
    return this.#once(this.#shapes, meaning.id, () => {
      const { bindings } = meaning;
      const [alias, typed] = [bindings.find(({ alias }) => alias), bindings.find(({ type }) => type)];
      if (alias) return this.#shape(this.aliasOf(meaning, alias));
      const shape = typed ? this.shapeOf(typed.type) : this.#common(bindings.map(({ value }) => value));
      // Whatever a module's variable holds, the members that it is given are its own.
      return shape ?? (bindings[0]?.scope.kind === "module" ? meaning : undefined);
    });
  }

  /** The shape that all these values have. One with no alternatives stands for a null. */
  #common(values: readonly (Ref | undefined)[]): Meaning {
    const isNull = (ref: Ref | undefined): boolean => ref !== undefined && "refs" in ref && ref.refs.length === 0;
    const [first, ...rest] = values.filter((ref) => !isNull(ref)).map((ref) => this.shapeOf(ref));
    const idOf = (meaning: Meaning): unknown => (isEntity(meaning) ? meaning.id : meaning);
    return rest.every((shape) => idOf(shape) === idOf(first)) ? first : undefined;
  }

  #result(callee: Meaning): Meaning {
    if (!isEntity(callee)) return callee;
    const [body] = callee.scopes;
    if (body?.kind !== "function") return body && callee;
    const type = callee.bindings.find((binding) => binding.type)?.type ?? body.node.child("return_type");
    return (type && this.shapeOf(type)) ?? this.#common(body.results);
  }

  #parameter(callee: Meaning, key: string): Meaning {
    if (!isEntity(callee)) return callee;
    const isClass = callee.scopes[0]?.kind === "class";
    const called = isClass ? this.member(callee, this.project.dialect.initializer ?? "") : callee;
    // A class with no initializer of its own, such as a dataclass, takes its fields.
    if (!isEntity(called)) return this.member(callee, key);
    const [binding] = called.scopes.at(-1)?.bindings.get(key) ?? [];
    return binding && this.resolve({ kind: "binding", binding });
  }

  /** A question that depends on itself has no answer. */
  #once<Key>(answers: Map<Key, Meaning>, key: Key, answer: () => Meaning): Meaning {
    if (answers.has(key) || this.#depth > MAX_DEPTH) return answers.get(key);
    answers.set(key, undefined);
    this.#depth++;
    answers.set(key, answer());
    this.#depth--;
    return answers.get(key);
  }
}
