import type { Dialect, FileNames, Ref, Scope, SyntaxNode } from "../scopes.js";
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

const NAMES = ["identifier", "type_identifier", "field_identifier", "namespace_identifier"];
const BLOCKS = "compound_statement for_statement if_statement while_statement catch_clause lambda_expression";
const DECLARATIONS = `declaration field_declaration parameter_declaration optional_parameter_declaration type_definition
  function_definition for_range_loop`;
const POINTERS = wordSet("unique_ptr shared_ptr");

/** C and C++. All files are one unit, since a header's names are those of whatever includes it. */
export const CPP_NAMES: Dialect = {
  nameTypes: NAMES,
  sharesUnits: true,
  inheritsBareNames: true,
  reserved:
    wordSet(`auto bool break case catch char class const continue default delete do double else enum extern false
    float for friend goto if inline int long namespace new operator private protected public register return short signed
    sizeof static struct switch template this throw true try typedef typename union unsigned using virtual void volatile
    while`),
  usualMembers:
    wordSet(`at back begin c_str clear count data empty end erase find first front get insert length pop push
    push_back reset resize second size str swap value what`),
  unitOf: () => "",
  findUnit: () => undefined,
  refOf,
  declare: {
    ...forEach(BLOCKS, (node, file) => file.open(node, "block")),
    ...forEach(DECLARATIONS, declare),
    ...forEach("class_specifier struct_specifier union_specifier enum_specifier", (node, file) => {
      const [name, members] = [node.child("name"), node.child("body")];
      if (!members) return;
      const body = file.scope(node, "class");
      // A plain enum's names belong to the scope around it.
      if (!/^enum\s+(?!class|struct)|^enum\s*\{/.test(node.text)) members.scope = body;
      body.bases.push(...node.ofType("base_class_clause").flatMap(({ children }) => children));
      if (name?.type === "type_identifier") file.bind(name, node.scope, { body });
      else body.owner = name;
    }),
    namespace_definition(node, file) {
      const name = node.child("name");
      if (!name) node.inner = isHeader(file) ? undefined : { ...file.own, parent: node.scope };
      for (const part of name?.first ? name.children : node.all("name")) {
        const around = node.inner ?? node.scope;
        file.bind(part, around, { body: file.open(node, "namespace") });
      }
    },
    ...forEach("enumerator alias_declaration", (node, file) =>
      file.bind(node.child("name"), node.scope, { type: node.child("type") }),
    ),
    ...forEach("preproc_def preproc_function_def", (node, file) => {
      file.bind(node.child("name"), isHeader(file) ? file.module : file.own);
      const scope = file.open(node, "function");
      for (const parameter of node.child("parameters")?.children ?? []) file.bind(parameter, scope);
    }),
    preproc_arg(node, file) {
      const quoted = [...node.text.matchAll(/"(?:\\.|[^"\\])*"|\/\/.*/g)];
      const isQuoted = (at: number): boolean =>
        quoted.some(({ 0: text, index }) => at > index && at < index + text.length);
      file.referByWords(node, node.scope, (word) =>
        isQuoted(word.start - node.start) ? undefined : refByNeighbour(word),
      );
    },
    using_declaration(node, file) {
      let name = node.first as SyntaxNode;
      while (name.child("name")) name = name.child("name") as SyntaxNode;
      if (/^using\s+namespace\b/.test(node.text)) node.scope.bases.push(name);
      else file.add(name, node.scope === file.module && !isHeader(file) ? file.own : node.scope, { alias: name });
    },
  },
};

function isHeader({ path }: FileNames): boolean {
  return /\.h\w*$/.test(path);
}

function declare(node: SyntaxNode, file: FileNames): void {
  const isPrivate = node.scope.kind === "module" && !isHeader(file) && /^static\b/.test(node.text);
  const home = node.parent?.type === "friend_declaration" ? nearest(node.scope, "namespace", "module") : node.scope;
  const scope = node.type === "for_range_loop" ? file.open(node, "block") : isPrivate ? file.own : (home as Scope);
  for (const declarator of node.all("declarator")) {
    let [name, body]: [SyntaxNode, Scope | undefined] = [declarator, undefined];
    while (name.type.endsWith("_declarator") && name.first) {
      if (name.type === "function_declarator")
        body = file.open(node.type === "function_definition" ? node : name, "function");
      name = name.child("declarator") ?? (name.children.at(-1) as SyntaxNode);
    }
    const type = node.child("type");
    // The body of `A::f` sees the members of A.
    if (body && name.type === "qualified_identifier") {
      const members = {
        ...file.scope(node, "class"),
        parent: node.scope,
        owner: innermost(name).parent?.child("scope"),
      };
      for (const outside of [name, ...node.all("type")]) outside.scope = node.scope;
      body.parent = members;
    }
    // With no type it is a constructor, whose name is its class's.
    if (!NAMES.includes(name.type) || !type) continue;
    const facts =
      type.type === "placeholder_type_specifier"
        ? { value: declarator.child("value") ?? elementRef(node.child("right")) }
        : { type };
    file.bind(name, scope, {
      ...facts,
      body,
      from: scope.kind === "block" && scope !== file.own ? name.start : undefined,
    });
  }
}

function innermost(qualified: SyntaxNode): SyntaxNode {
  let name = qualified;
  while (name.type === "qualified_identifier") name = name.children.at(-1) as SyntaxNode;
  return name;
}

/** `a::b::c` nests to the right, so what qualifies a name may be in its parent or in the parent above. */
function nameOrMember(node: SyntaxNode, file: FileNames): Ref | undefined {
  const whole = /^template_(?:type|function|method)$|^destructor_name$/.test(node.parent?.type ?? "")
    ? (node.parent as SyntaxNode)
    : node;
  const path = whole.field === "scope" ? whole.parent?.parent : whole.parent;
  if (path?.type === "field_expression" && whole.field === "field") return memberRef(path.first, node.text);
  if (path?.type !== "qualified_identifier") return nameRef(node);
  const qualifier = path.child("scope");
  // `A::A` is a constructor.
  if ((qualifier?.child("name") ?? qualifier)?.text === node.text) return qualifier;
  return memberRef(qualifier ?? scopeRef(file.module), node.text);
}

function refOf(node: SyntaxNode, file: FileNames): Ref | undefined {
  if (node.parent?.type === "field_designator")
    return memberRef(
      node.within("initializer_list")?.parent?.child("declarator") ??
        node.within("initializer_list")?.parent?.child("type"),
      node.text,
    );
  if (node.parent?.type === "field_initializer" && node.type === "field_identifier")
    return { kind: "either", refs: [memberRef(scopeRef(nearest(node.scope, "class")), node.text), nameRef(node)] };
  if (NAMES.includes(node.type)) return nameOrMember(node, file);
  switch (node.type) {
    case "qualified_identifier":
    case "field_expression":
      return node.children.at(-1);
    case "subscript_expression":
      // A pointer and an array count as what they hold.
      return { kind: "either", refs: [elementRef(node.first), node.first] };
    case "template_type":
      if (node.first?.text === "vector") return listRef(node.child("arguments")?.first);
      return POINTERS.has(node.first?.text ?? "") ? node.child("arguments")?.first : node.first;
    case "class_specifier":
    case "struct_specifier":
    case "union_specifier":
    case "enum_specifier":
      return node.child("name") ?? scopeRef(node.child("body")?.scope);
    case "type_descriptor":
    case "new_expression":
    case "cast_expression":
      return node.child("type");
    case "pointer_expression":
    case "parenthesized_expression":
    case "template_function":
      return node.first;
    case "call_expression":
      return { kind: "call", of: node.first };
    case "this":
      return scopeRef(nearest(node.scope, "class"));
    default:
      return undefined;
  }
}
