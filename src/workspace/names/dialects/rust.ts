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

/** A field and a method may have one name. */
const FIELD = ".";
const POINTERS = wordSet("Box Rc Arc");

export const RUST_NAMES: Dialect = {
  nameTypes: ["identifier", "type_identifier", "field_identifier"],
  manifest: "Cargo.toml",
  spreadsMembers: true,
  reserved:
    wordSet(`as async await break const continue crate dyn else enum extern false fn for if impl in let loop match
    mod move mut pub ref return self Self static struct super trait true type unsafe use where while`),
  usualMembers: wordSet(`as_bytes as_mut as_ref as_str clear clone cmp collect contains count default eq expect extend
    filter find first fmt from get get_mut insert into into_iter is_empty iter iter_mut join keys last len map max min
    new next parse pop push read remove replace split take to_owned to_string trim unwrap values write`),
  unitOf,
  findUnit,
  refOf,
  declare: {
    ...forEach("block if_expression while_expression macro_rule", (node, file) => file.open(node, "block")),
    ...forEach("function_item function_signature_item", (node, file) =>
      file.bind(node.child("name"), node.scope, { body: file.open(node, "function"), type: node.child("return_type") }),
    ),
    ...forEach("struct_item union_item enum_item enum_variant trait_item", (node, file) => {
      const body = file.open(node, "object");
      body.bases.push(...(node.child("bounds")?.children ?? []));
      file.bind(node.child("name"), node.scope, { body });
    }),
    impl_item(node, file) {
      const body = file.open(node, "object");
      body.owner = node.child("type");
      body.bases.push(...node.all("trait"));
    },
    mod_item(node, file) {
      const name = node.child("name") as SyntaxNode;
      if (node.child("body")) file.bind(name, node.scope, { body: file.open(node, "namespace") });
      else file.add(name, node.scope, { alias: { kind: "module", specifier: `./${name.text}`, from: file } });
    },
    ...forEach("const_item static_item type_item associated_type macro_definition", (node, file) =>
      file.bind(node.child("name"), node.scope, { type: node.child("type") }),
    ),
    field_declaration(node, file) {
      const name = node.child("name");
      file.bind(name, node.scope, { key: name?.text + FIELD, type: node.child("type") });
    },
    ...forEach("let_declaration let_condition parameter", (node, file) => {
      const facts = { type: node.child("type"), value: node.child("value"), from: node.end };
      bindPattern(node.child("pattern"), node.scope, file, facts);
    }),
    ...forEach("for_expression match_arm", (node, file) => {
      const from = node.type === "for_expression" ? node.child("value")?.end : undefined;
      bindPattern(node.child("pattern"), file.open(node, "block"), file, {
        from,
        value: from === undefined ? undefined : elementRef(node.child("value")),
      });
    }),
    closure_expression: (node, file) => bindPattern(node.child("parameters"), file.open(node, "function"), file, {}),
    shorthand_field_initializer(node, file) {
      const name = node.children.at(-1) as SyntaxNode;
      file.use(name, [memberRef(node.parent?.parent, name.text + FIELD), nameRef(name)], ": ");
    },
    use_declaration: (node, file) => declareUse(node.child("argument"), undefined, node.scope, file),
    ...forEach("lifetime label", (node, file) => file.use(node.first, [])),
  },
};

function bindPattern(pattern: SyntaxNode | undefined, scope: Scope, file: FileNames, facts: BindingFacts): void {
  if (pattern?.type === "shorthand_field_identifier") {
    const binding = file.add(pattern, scope, facts);
    const field = memberRef(pattern.within("struct_pattern")?.first, pattern.text + FIELD);
    file.use(pattern, [field, { kind: "binding", binding }], ": ");
  } else if (pattern?.type === "identifier") {
    // By convention a name with a capital is a constant or a variant, which a pattern only matches.
    if (!/^[A-Z]/.test(pattern.text)) file.bind(pattern, scope, facts);
  } else if (pattern && /_pattern$|^closure_parameters$/.test(pattern.type)) {
    const parts = pattern.children.filter(({ field }) => field !== "type" && field !== "condition");
    for (const part of parts) bindPattern(part, scope, file, { from: facts.from });
  }
}

/** `prefix` is the path before the braces that hold this part. */
function declareUse(part: SyntaxNode | undefined, prefix: Ref | undefined, scope: Scope, file: FileNames): void {
  if (!part) return;
  const pathRef = (path: SyntaxNode | undefined): Ref | undefined => {
    let head = path;
    while (head?.child("path")) head = head.child("path");
    if (prefix && head?.type === "identifier") file.use(head, [memberRef(prefix, head.text)]);
    return path && !(prefix && path.type === "self") ? path : prefix;
  };
  if (part.type === "scoped_use_list") declareUse(part.child("list"), pathRef(part.child("path")), scope, file);
  else if (part.type === "use_list") for (const each of part.children) declareUse(each, prefix, scope, file);
  else if (part.type === "use_wildcard") scope.bases.push(pathRef(part.first) ?? FOREIGN);
  else if (part.type === "use_as_clause") file.bind(part.child("alias"), scope, { alias: pathRef(part.first) });
  else if (part.type === "self") {
    const path = part.parent?.parent?.child("path");
    if (path) file.add(path.child("name") ?? path, scope, { alias: prefix });
  } else if (part.type.endsWith("identifier")) {
    const name = part.child("name") ?? part;
    pathRef(part);
    file.bindAlias(name, undefined, scope, memberRef(part.child("path") ?? prefix, name.text) as Ref);
  }
}

function refOf(node: SyntaxNode, file: FileNames): Ref | undefined {
  const { parent, text } = node;
  const module: Ref = { kind: "module", specifier: text, from: file };
  switch (node.type) {
    case "identifier":
    case "type_identifier":
      if (text === "Self") return scopeRef(nearest(node.scope, "object"));
      if (parent?.type === "token_tree") {
        const isField =
          node.source[node.start - 1] === "." &&
          node.source[node.start - 2] !== "." &&
          !/[(:]/.test(node.source[node.end] ?? "");
        return refByNeighbour(node, isField ? text + FIELD : text);
      }
      if (node.field === "name" && parent?.child("path")) return memberRef(parent.first, text);
      return node.field === "path" || parent?.type === "use_wildcard"
        ? { kind: "either", refs: [nameRef(node), module] }
        : nameRef(node);
    case "field_identifier":
      if (parent?.type !== "field_expression")
        return memberRef(node.within("struct_expression", "struct_pattern")?.first, text + FIELD);
      return memberRef(parent.first, parent.field === "function" ? text : text + FIELD);
    case "self":
      return node.field === "path"
        ? scopeRef(nearest(node.scope, "namespace", "module"))
        : scopeRef(nearest(node.scope, "object"));
    case "super":
      return scopeRef(nearest(nearest(node.scope, "namespace")?.parent, "namespace", "module")) ?? module;
    case "crate":
      return module;
    case "scoped_identifier":
      return /^super(?:::super)+$/.test(text) ? module : node.children.at(-1);
    case "scoped_type_identifier":
    case "field_expression":
    case "reference_type":
    case "reference_expression":
    case "dynamic_type":
    case "abstract_type":
      return node.children.at(-1);
    case "array_type":
      return listRef(node.first);
    case "index_expression":
      return elementRef(node.first);
    case "generic_type":
      if (node.first?.text === "Vec") return listRef(node.children[1]?.first);
      return POINTERS.has(node.first?.text ?? "") ? node.children[1]?.first : node.first;
    case "struct_expression":
    case "generic_function":
    case "parenthesized_expression":
      return node.first;
    case "call_expression":
      return { kind: "call", of: node.first };
    default:
      return node.type.endsWith("_literal") || node.type === "primitive_type" ? FOREIGN : undefined;
  }
}

function unitOf(path: string): string {
  return path.replace(/\.rs$/, "").replace(/(^|\/)(?:mod|lib)$/, "") || ".";
}

function findUnit(specifier: string, { path }: FileNames, { units, manifests }: Layout): string | undefined {
  const own = unitOf(path);
  const known = (...places: string[]): string | undefined =>
    places.flatMap((place) => [posix.normalize(place), posix.join(place, "main")]).find((unit) => units.has(unit));
  // A crate's root has its modules beside it, and any other file has them in a folder of its own name.
  if (specifier.startsWith("./")) return known(`${own}/${specifier}`, `${own}/../${specifier}`);
  if (specifier.startsWith("super")) return known(posix.join(own, specifier.replace(/super(::)?/g, "../"), "."));
  if (specifier === "crate")
    return path.endsWith("main.rs") ? own : known(/^(?:.*\/)?src(?=\/)/.exec(path)?.[0] ?? own);
  const isNamed = (text: string): boolean =>
    [...text.matchAll(/^name\s*=\s*"(.+)"/gm)].some(([, name]) => name?.replaceAll("-", "_") === specifier);
  return known(...[...manifests].filter(([, text]) => isNamed(text)).map(([folder]) => `${folder}/src`));
}
