import type { TreeReader } from "../symbols/parse.js";
import { copyTree, TreeNode } from "./tree-node.js";

export type SyntaxNode = TreeNode<Scope>;

/** What an expression or a type stands for, before other files are read. A node is turned into one by its dialect. */
export type Ref =
  | SyntaxNode
  | { readonly kind: "name"; readonly key: string; readonly at: SyntaxNode }
  | { readonly kind: "member"; readonly key: string; readonly of: Ref | undefined }
  | { readonly kind: "argument"; readonly key: string; readonly of: Ref | undefined }
  | { readonly kind: "call" | "element"; readonly of: Ref | undefined }
  | { readonly kind: "list"; readonly of: readonly (Ref | undefined)[] }
  | { readonly kind: "module"; readonly specifier: string; readonly from: FileNames }
  | { readonly kind: "binding"; readonly binding: Binding }
  | { readonly kind: "scope"; readonly scope: Scope }
  | { readonly kind: "either"; readonly refs: readonly (Ref | undefined)[] }
  | { readonly kind: "foreign" };

/** Something that is known not to be defined in the workspace. */
export const FOREIGN = { kind: "foreign" } as const;

/** The key under which a module declares that it is one value, as in `module.exports = parse`. */
export const WHOLE_EXPORT = "=";

export interface Scope {
  /** The names of a `class` can be used bare inside it, and those of an `object` only after a dot. */
  readonly kind: "module" | "namespace" | "class" | "object" | "function" | "block";
  readonly node: SyntaxNode;
  readonly file: FileNames;
  readonly bindings: Map<string, Binding[]>;
  /** Where a name that it lacks comes from: base classes, and imports of everything. */
  readonly bases: Ref[];
  /** What a function returns. */
  readonly results: Ref[];
  parent: Scope | undefined;
  /** The definition whose body it is. */
  binding?: Binding;
  /** Its names are members of this, as those of a Rust `impl` are. */
  owner?: Ref;
}

/** One place that declares a name or assigns to it. */
export interface Binding {
  /** The name, with a mark where a language keeps fields and methods of one name apart. */
  readonly key: string;
  readonly node: SyntaxNode;
  readonly scope: Scope;
  /** It is a member of this and no name of its scope, as in `self.size = 1`. */
  readonly owner?: Ref;
  /** It is another name for this, as an import or an export is. */
  readonly alias?: Ref;
  readonly type?: Ref;
  readonly value?: Ref;
  readonly body?: Scope;
  /** The offset from which its scope sees it. */
  readonly from?: number;
}

export type BindingFacts = Partial<Omit<Binding, "node">>;

/** A word of the code that is a name. A shorthand, such as `{ size }`, is two, which `separator` sets apart. */
export interface Token {
  readonly node: SyntaxNode;
  readonly refs: readonly (Ref | undefined)[];
  readonly separator?: string;
}

export type Declare = (node: SyntaxNode, file: FileNames) => void;

/** The source files of one language, as an import sees them. */
export interface Layout {
  /** The name of the workspace's folder. */
  readonly rootName: string;
  /** The paths of each unit's files. */
  readonly units: ReadonlyMap<string, readonly string[]>;
  /** The text of each manifest above a source file, by its folder. The workspace's own is ".". */
  readonly manifests: ReadonlyMap<string, string>;
}

/** How one language declares and finds names. A unit is what an import names: a module or a package. */
export interface Dialect {
  /** The types of node that are a name. */
  readonly nameTypes: readonly string[];
  /** By a node's type, what it declares. A node comes before its children. */
  readonly declare: Readonly<Record<string, Declare>>;
  /** What an expression, a type or a name stands for. Undefined where the syntax doesn't tell. */
  refOf(node: SyntaxNode, file: FileNames): Ref | undefined;
  unitOf(path: string, source: string): string;
  findUnit(specifier: string, from: FileNames, layout: Layout): string | undefined;
  readonly manifest?: string;
  readonly reserved: ReadonlySet<string>;
  /** Members of the language's own types. On an object of unknown type, such a name may well be one of those. */
  readonly usualMembers: ReadonlySet<string>;
  /** A unit has many files, so one file's imports of everything are not the unit's. */
  readonly sharesUnits?: boolean;
  /** A module shows only what it exports. */
  readonly hasExports?: boolean;
  /** The members that a class inherits can be used bare inside it. */
  readonly inheritsBareNames?: boolean;
  /** A type's members may be declared in other units. */
  readonly spreadsMembers?: boolean;
  /** Whether a type is an interface that others fulfil without naming it. */
  isImplicit?(type: SyntaxNode): boolean;
  /** The method whose parameters a call of a class fills. */
  readonly initializer?: string;
}

/** One file's scopes, and what each of its names refers to. */
export class FileNames {
  readonly root: SyntaxNode;
  readonly module: Scope;
  /** What the other files of its package don't see. */
  readonly own: Scope;
  /** What a JavaScript file exports. */
  readonly exports: Scope;
  readonly bindings = new Map<string, Binding[]>();
  readonly #tokens = new Map<SyntaxNode, Token>();

  private constructor(
    readonly path: string,
    readonly dialect: Dialect,
    readonly nodes: readonly SyntaxNode[],
    readonly parses: boolean,
  ) {
    this.root = nodes[0] as SyntaxNode;
    this.module = this.scope(this.root, "module");
    this.own = this.scope(this.root, "block");
    this.exports = this.scope(this.root, "namespace");
    this.root.scope = this.module;
    for (const node of nodes) {
      node.scope ??= node.parent?.inner ?? (node.parent?.scope as Scope);
      dialect.declare[node.type]?.(node, this);
      if (dialect.nameTypes.includes(node.type) && !this.#tokens.has(node)) this.use(node, [dialect.refOf(node, this)]);
    }
  }

  /** Undefined where parsing takes too long. */
  static read(path: string, source: string, dialect: Dialect, reader: TreeReader): FileNames | undefined {
    return reader(source, (root) => new FileNames(path, dialect, copyTree<Scope>(root, source), !root.hasError));
  }

  get tokens(): Token[] {
    return [...this.#tokens.values()];
  }

  tokenAt(node: SyntaxNode): Token | undefined {
    return this.#tokens.get(node);
  }

  /** A scope that no node lies in yet. */
  scope(node: SyntaxNode, kind: Scope["kind"]): Scope {
    let reached: SyntaxNode | undefined = node;
    while (reached && !reached.scope) reached = reached.parent;
    return {
      kind,
      node,
      file: this,
      parent: reached?.inner ?? reached?.scope,
      bindings: new Map(),
      bases: [],
      results: [],
    };
  }

  /** A scope for the node's children. */
  open(node: SyntaxNode, kind: Scope["kind"]): Scope {
    node.inner = this.scope(node, kind);
    return node.inner;
  }

  /** Declares a name, whose token refers to the declaration. */
  bind(node: SyntaxNode | undefined, scope: Scope, facts: BindingFacts = {}): Binding | undefined {
    if (!node) return undefined;
    const binding = this.add(node, scope, facts);
    this.use(node, [{ kind: "binding", binding }]);
    return binding;
  }

  /** Declares a name, and leaves its token as it is. */
  add(node: SyntaxNode, scope: Scope, facts: BindingFacts): Binding {
    const binding = { key: node.text, node, scope, ...facts };
    for (const map of binding.owner ? [this.bindings] : [this.bindings, scope.bindings]) {
      const others = map.get(binding.key);
      if (others) others.push(binding);
      else map.set(binding.key, [binding]);
    }
    if (binding.body) binding.body.binding ??= binding;
    return binding;
  }

  /** `a as b`, or a lone `a` that is both what is imported and its name here. */
  bindAlias(name: SyntaxNode, as: SyntaxNode | undefined, scope: Scope, alias: Ref, separator: string = " as "): void {
    const binding = this.bind(as ?? name, scope, { alias }) as Binding;
    this.use(name, as ? [alias] : [alias, { kind: "binding", binding }], separator);
  }

  /** With no refs, the word is no name of the code, as a label is not. */
  use(node: SyntaxNode | undefined, refs: Token["refs"], separator?: string): void {
    if (node) this.#tokens.set(node, { node, refs, separator });
  }

  /** Each word of a string or a macro's text, as a name that is looked up where the text stands. */
  referByWords(text: SyntaxNode, scope: Scope, refOf: (word: SyntaxNode) => Ref | undefined): void {
    for (const { 0: word, index } of text.text.matchAll(/[\p{L}_][\p{L}\p{N}_]*/gu)) {
      const node = new TreeNode<Scope>("word", text.start + index, text.start + index + word.length, text.source, text);
      node.scope = scope;
      text.children.push(node);
      this.use(node, [refOf(node)]);
    }
  }
}
