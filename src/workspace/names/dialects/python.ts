import { posix } from "node:path";
import {
  type BindingFacts,
  type Dialect,
  type FileNames,
  FOREIGN,
  type Layout,
  type Ref,
  type Scope,
  type SyntaxNode,
} from "../scopes.js";
import {
  elementRef,
  forEach,
  listRef,
  memberRef,
  nameRef,
  nearest,
  refByNeighbour,
  scopeRef,
  wordSet,
} from "./support.js";

const TARGET_LISTS = wordSet(`pattern_list tuple_pattern list_pattern tuple list parenthesized_expression
  list_splat_pattern dictionary_splat_pattern list_splat as_pattern_target expression_list`);
const LITERALS = wordSet("string concatenated_string integer float dictionary list_comprehension");
/** Types whose first argument has the members. */
const WRAPPERS = wordSet("Optional Type type Final ClassVar Annotated");

const LISTS = wordSet("list List set Set frozenset Sequence Iterable Iterator Collection deque");

/** The names that `global` and `nonlocal` send elsewhere, by the scope of the statement. */
const redirects = new WeakMap<Scope, Map<string, Scope>>();

export const PYTHON_NAMES: Dialect = {
  nameTypes: ["identifier"],
  initializer: "__init__",
  reserved: wordSet(`False None True and as assert async await break class continue def del elif else except finally for
    from global if import in is lambda nonlocal not or pass raise return try while with yield`),
  usualMembers: wordSet(`add append args clear close copy count date day decode discard encode end endswith exists
    extend find flush format get group groups index insert items join keys lower lstrip match month name open parent path
    pop read readline readlines remove replace result reverse rsplit rstrip search seek send setdefault sort split
    splitlines start startswith strip sub tell time title union update upper value values write year`),
  unitOf: (path) => path.replace(/\.pyi?$/, "").replace(/(^|\/)__init__$/, "") || ".",
  findUnit,
  refOf,
  declare: {
    function_definition: declareFunction,
    lambda: declareFunction,
    class_definition(node, file) {
      const body = openBody(node, file, "class");
      body.bases.push(...(node.child("superclasses")?.children ?? []).filter((base) => !base.child("name")));
      assign(node.child("name"), node, file, { body });
    },
    ...forEach("list_comprehension set_comprehension dictionary_comprehension generator_expression", (node, file) => {
      file.open(node, "block").parent = outsideClasses(node.scope);
      for (const source of node.ofType("for_in_clause")[0]?.all("right") ?? []) source.scope = node.scope;
    }),
    ...forEach("assignment augmented_assignment", declareAssignment),
    ...forEach("for_statement for_in_clause", (node, file) =>
      assign(node.child("left"), node, file, { from: 0, value: elementRef(node.child("right")) }),
    ),
    named_expression(node, file) {
      file.bind(node.child("name"), nearest(node.scope, "function", "class", "module") as Scope);
    },
    as_pattern(node, file) {
      const target = node.child("alias") ?? node.children.at(-1);
      assign(target, node, file, { value: node.first });
    },
    ...forEach("global_statement nonlocal_statement", (node, file) => {
      const names = redirects.get(node.scope) ?? new Map<string, Scope>();
      redirects.set(node.scope, names);
      const home = node.type === "global_statement" ? file.module : (node.scope.parent ?? file.module);
      for (const name of node.ofType("identifier")) {
        names.set(name.text, home);
        name.scope = home;
      }
    }),
    import_statement: declareImport,
    ...forEach("import_from_statement future_import_statement", declareFromImport),
    return_statement(node) {
      if (node.first && node.first.type !== "none") node.scope.results.push(node.first);
    },
    keyword_argument(node, file) {
      const name = node.child("name") as SyntaxNode;
      file.use(name, [{ kind: "argument", key: name.text, of: node.parent?.parent?.child("function") }]);
    },
    keyword_pattern: (node, file) =>
      file.use(node.first, [memberRef(node.within("class_pattern")?.first, node.first?.text)]),
    splat_pattern: (node, file) => assign(node.first, node, file),
    dotted_name(node, file) {
      const isCapture = ["case_pattern", "keyword_pattern", "union_pattern"].includes(node.parent?.type ?? "");
      if (isCapture && node.children.length === 1) assign(node.first, node, file);
    },
    type_alias_statement(node, file) {
      const left = node.child("left")?.first;
      assign(left?.first ?? left, node, file);
      declareTypeParameters(left?.children[1], file.open(node, "block"), file);
    },
    string_content(node, file) {
      if (isAnnotation(node) || isListedAsPublic(node)) file.referByWords(node, node.scope, refByNeighbour);
    },
  },
};

function outsideClasses(scope: Scope): Scope {
  return nearest(scope, "module", "function", "block") as Scope;
}

/** Only the body lies in the new scope. Defaults, annotations and bases belong to the one around it. */
function openBody(node: SyntaxNode, file: FileNames, kind: Scope["kind"]): Scope {
  const scope = file.scope(node, kind);
  scope.parent = outsideClasses(node.scope);
  const body = node.child("body");
  if (body) body.scope = scope;
  declareTypeParameters(node.child("type_parameters"), scope.parent, file);
  return scope;
}

function declareTypeParameters(list: SyntaxNode | undefined, scope: Scope, file: FileNames): void {
  for (let parameter of list?.children ?? []) {
    while (parameter.first) parameter = parameter.first;
    if (parameter.type === "identifier") file.bind(parameter, scope);
  }
}

function declareFunction(node: SyntaxNode, file: FileNames): void {
  const body = openBody(node, file, "function");
  assign(node.child("name"), node, file, { body, type: node.child("return_type") });
  const decorators = node.field === "definition" ? (node.parent?.children ?? []) : [];
  const isStatic = decorators.some(({ text }) => text === "@staticmethod");
  const self = node.scope.kind === "class" && !isStatic ? scopeRef(node.scope) : undefined;
  const parameters = node.child("parameters");
  for (const parameter of parameters?.children ?? []) {
    const name = parameter.child("name") ?? (parameter.type === "typed_parameter" ? parameter.first : parameter);
    const isSplat = name?.type.endsWith("splat_pattern");
    const type = isSplat ? FOREIGN : ((parameter === parameters?.first ? self : undefined) ?? parameter.child("type"));
    const bare = isSplat ? name?.first : name;
    if (bare?.type === "identifier") file.bind(bare, body, { type });
  }
}

function declareAssignment(node: SyntaxNode, file: FileNames): void {
  const value = node.child("right");
  const isFirst = value && node.scope.kind === "module" && !node.scope.bindings.has(value.text);
  // `range = range` gives a builtin a place in the module.
  if (isFirst && value.text === node.child("left")?.text) file.use(value, [FOREIGN]);
  // A name that starts as None has the type of what it is given later.
  assign(node.child("left"), node, file, {
    type: node.child("type"),
    value: value?.type === "none" ? { kind: "either", refs: [] } : value,
  });
}

function assign(target: SyntaxNode | undefined, at: SyntaxNode, file: FileNames, facts: BindingFacts = {}): void {
  if (!target) return;
  if (TARGET_LISTS.has(target.type)) {
    const inherited = target.type === "as_pattern_target" ? facts : { from: facts.from };
    for (const each of target.children) assign(each, at, file, inherited);
  } else if (target.type === "attribute") {
    file.bind(target.child("attribute"), at.scope, { ...facts, owner: target.child("object") });
  } else if (target.type === "identifier") {
    const home = redirects.get(at.scope)?.get(target.text);
    // The name is declared further out, so this is only a use of it.
    if (home && home !== file.module) return;
    // In a class, `size = size` reads the outer name.
    file.bind(target, home ?? at.scope, { from: at.scope.kind === "class" && !home ? at.end : undefined, ...facts });
  }
}

function moduleRef(name: SyntaxNode | undefined, file: FileNames): Ref {
  for (const word of (name?.ofType("dotted_name")[0] ?? name)?.ofType("identifier") ?? []) file.use(word, []);
  return name ? { kind: "module", specifier: name.text.replace(/\s/g, ""), from: file } : FOREIGN;
}

function importScope(statement: SyntaxNode, name: SyntaxNode | undefined): Scope {
  return redirects.get(statement.scope)?.get(name?.text ?? "") ?? statement.scope;
}

function declareImport(node: SyntaxNode, file: FileNames): void {
  for (const imported of node.all("name")) {
    const [as, first] = [imported.child("alias"), imported.first as SyntaxNode];
    const alias = moduleRef(imported.child("name") ?? imported, file);
    if (as) file.bind(as, importScope(node, as), { alias });
    else file.add(first, importScope(node, first), { alias: { kind: "module", specifier: first.text, from: file } });
  }
}

function declareFromImport(node: SyntaxNode, file: FileNames): void {
  const module = moduleRef(node.child("module_name"), file);
  if (node.ofType("wildcard_import").length > 0) node.scope.bases.push(module);
  for (const imported of node.all("name")) {
    const [name, as] = [(imported.child("name") ?? imported).first as SyntaxNode, imported.child("alias")];
    file.bindAlias(name, as, importScope(node, as ?? name), memberRef(module, name.text) as Ref);
  }
}

/** A type in quotes, which is not a value of `Literal` or a note of `Annotated`. */
function isAnnotation(content: SyntaxNode): boolean {
  const type = content.within("type", "block", "call");
  return type?.type === "type" && !/\b(?:Literal|Annotated)\[/.test((type.within("type") ?? type).text);
}

function isListedAsPublic(content: SyntaxNode): boolean {
  return /^__all__\b/.test(content.within("expression_statement")?.first?.first?.text ?? "");
}

function refOf(node: SyntaxNode, file: FileNames): Ref | undefined {
  const { parent } = node;
  switch (node.type) {
    case "identifier":
      if (node.field === "attribute") return memberRef(parent?.child("object"), node.text);
      return parent?.type === "dotted_name" || parent?.type === "member_type" ? refByNeighbour(node) : nameRef(node);
    case "attribute":
    case "dotted_name":
    case "member_type":
      return node.children.at(-1);
    case "call":
      if (node.child("function")?.text !== "super") return { kind: "call", of: node.child("function") };
      return { kind: "either", refs: nearest(node.within("function_definition")?.scope, "class")?.bases ?? [] };
    case "list":
    case "set":
    case "tuple":
      return listRef(...node.children);
    case "generic_type":
      if (LISTS.has(node.first?.text ?? "")) return listRef(node.children[1]?.first);
      return WRAPPERS.has(node.first?.text ?? "") ? node.children[1]?.first : node.first;
    case "subscript":
      if (node.parent?.field === "superclasses") return node.first;
      if (!node.within("type")) return node.child("subscript")?.type === "slice" ? node.first : elementRef(node.first);
      if (LISTS.has(node.first?.text.split(".").at(-1) ?? "")) return listRef(node.child("subscript"));
      return WRAPPERS.has(node.first?.text.split(".").at(-1) ?? "") ? node.child("subscript") : node.first;
    case "union_type":
    case "binary_operator":
      return node.children[1]?.text === "None" ? node.first : undefined;
    case "assignment":
      return node.child("right");
    case "type":
      return /^(?:\w+\.)?(?:Any|Self|object)$/.test(node.text) ? undefined : node.first;
    case "parenthesized_expression":
    case "await":
      return node.first;
    default: {
      const [word, more] = node.type === "string" ? (node.children[1]?.children ?? []) : [];
      if (word && !more && file.tokenAt(word)) return word;
      return LITERALS.has(node.type) ? FOREIGN : undefined;
    }
  }
}

/** An absolute name starts in any folder that is no package itself. The nearest to the importing file wins. */
function findUnit(specifier: string, { path }: FileNames, { units, rootName }: Layout): string | undefined {
  const dots = specifier.length - specifier.replace(/^\.+/, "").length;
  const tail = specifier.slice(dots).replaceAll(".", "/");
  if (dots > 0) return posix.join(posix.dirname(path), "../".repeat(dots - 1), tail).replace(/\/$/, "");
  // The workspace may itself be a package.
  if (units.has(".") && `${tail}/`.startsWith(`${rootName}/`)) return tail.slice(rootName.length + 1) || ".";
  const starts = new Set<string>();
  for (const unit of units.keys()) {
    const at = `/${unit}/`.lastIndexOf(`/${tail}/`);
    if (at >= 0 && !units.has(unit.slice(0, Math.max(at - 1, 0)) || "./")) starts.add(unit.slice(0, at));
  }
  const nearness = (start: string): number => (path.startsWith(start) ? start.length + 1 : 1 / start.length);
  const [start] = [...starts].sort((a, b) => nearness(b) - nearness(a));
  return start === undefined ? undefined : start + tail;
}
