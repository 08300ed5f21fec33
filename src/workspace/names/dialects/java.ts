import { type Dialect, type FileNames, FOREIGN, type Ref, type SyntaxNode } from "../scopes.js";
import { elementRef, forEach, listRef, memberRef, nameRef, nearest, scopeRef, wordSet } from "./support.js";

/** A method and a variable may have one name. */
const METHOD = "()";
const TYPES = "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration";
const BLOCKS = "block constructor_body for_statement catch_clause try_with_resources_statement switch_block";

export const JAVA_NAMES: Dialect = {
  nameTypes: ["identifier", "type_identifier"],
  sharesUnits: true,
  inheritsBareNames: true,
  reserved: wordSet(`abstract assert boolean break byte case catch char class const continue default do double else enum
    extends false final finally float for goto if implements import instanceof int interface long native new null package
    private protected public return short static super switch synchronized this throw throws transient true try void
    volatile while`),
  usualMembers: wordSet(`accept add append apply clear close compareTo contains equals filter forEach format get getKey
    getMessage getName getValue hashCode hasNext indexOf isEmpty iterator length map name next put read remove replace run
    set size split stream substring toString trim valueOf values write`),
  unitOf: (_path, source) => /^\s*package\s+([\w.]+)\s*;/m.exec(source)?.[1] ?? "",
  findUnit: (specifier, _from, { units }) => (units.has(specifier) ? specifier : undefined),
  refOf,
  declare: {
    ...forEach(BLOCKS, (node, file) => file.open(node, "block")),
    ...forEach(TYPES, (node, file) => {
      const body = file.scope(node, "class");
      for (const inside of [...node.all("body"), ...node.all("parameters")]) inside.scope = body;
      const clauses = node.ofType("superclass", "super_interfaces", "extends_interfaces");
      body.bases.push(
        ...clauses.flatMap(({ first }) => (first?.type === "type_list" ? first.children : (first ?? []))),
      );
      file.bind(node.child("name"), node.scope, { body });
    }),
    class_body(node, file) {
      if (node.parent?.type === "object_creation_expression")
        file.open(node, "class").bases.push(...node.parent.all("type"));
      if (node.parent?.type === "enum_constant") file.open(node, "class").bases.push(scopeRef(node.scope) as Ref);
    },
    ...forEach("method_declaration annotation_type_element_declaration", (node, file) => {
      const name = node.child("name");
      file.bind(name, node.scope, {
        key: name?.text + METHOD,
        body: file.open(node, "function"),
        type: node.child("type"),
      });
    }),
    ...forEach("constructor_declaration compact_constructor_declaration", (node, file) => {
      file.open(node, "function");
      file.use(node.child("name"), [scopeRef(node.scope)]);
    }),
    lambda_expression(node, file) {
      const [scope, parameters] = [file.open(node, "function"), node.child("parameters") as SyntaxNode];
      for (const name of [parameters, ...parameters.children]) if (name.type === "identifier") file.bind(name, scope);
    },
    ...forEach(
      "variable_declarator formal_parameter catch_formal_parameter resource instanceof_expression",
      declareVariable,
    ),
    enhanced_for_statement(node, file) {
      file.bind(node.child("name"), file.open(node, "block"), {
        type: node.child("type"),
        from: node.child("value")?.end,
      });
    },
    enum_constant: (node, file) => file.bind(node.child("name"), node.scope, { type: scopeRef(node.scope) }),
    import_declaration(node, file) {
      const path = node.first as SyntaxNode;
      const name = path.child("name");
      if (node.ofType("asterisk").length > 0) file.module.bases.push(packageOr(path, path, file));
      else if (name) {
        // A static import brings in a method and a field alike.
        const refs = [name.text + METHOD, name.text].map((key) =>
          memberRef(packageOr(path.first, path.first, file), key),
        );
        for (const [at, key] of [name.text + METHOD, name.text].entries())
          file.add(name, file.own, { key, alias: refs[at] });
        file.use(name, [{ kind: "either", refs }]);
      }
    },
    ...forEach("labeled_statement break_statement continue_statement", (node, file) => {
      if (node.first?.type === "identifier") file.use(node.first, []);
    }),
  },
};

function declareVariable(node: SyntaxNode, file: FileNames): void {
  const [name, type] = [node.child("name"), node.child("type") ?? node.child("right") ?? node.parent?.child("type")];
  const facts = type?.text === "var" ? { value: node.child("value") } : { type };
  const binding = file.bind(name, node.scope, { ...facts, from: node.scope.kind === "class" ? undefined : node.start });
  // A record's component is a field and a method.
  if (name && binding && node.type === "formal_parameter" && node.scope.kind === "class")
    file.add(name, node.scope, { key: name.text + METHOD, type, alias: { kind: "binding", binding } });
}

function packageOr(path: SyntaxNode | undefined, other: Ref | undefined, from: FileNames): Ref {
  return { kind: "either", refs: [other, { kind: "module", specifier: path?.text ?? "", from }] };
}

function refOf(node: SyntaxNode, file: FileNames): Ref | undefined {
  const { parent, text } = node;
  switch (node.type) {
    case "identifier":
    case "type_identifier": {
      const isFirst = parent?.first === node;
      if (parent?.type === "method_invocation" && node.field === "name")
        return isFirst ? nameRef(node, text + METHOD) : memberRef(parent.first, text + METHOD);
      if (parent?.type === "method_reference" && !isFirst) return memberRef(parent.first, text + METHOD);
      if (node.field === "key") return memberRef(parent?.parent?.parent?.child("name"), text + METHOD);
      if (parent?.type === "switch_label") {
        const subject = parent.within("switch_expression")?.child("condition");
        return { kind: "either", refs: [memberRef(subject, text), nameRef(node), memberRef(undefined, text)] };
      }
      const isDotted = /^(?:field_access|scoped_(?:type_)?identifier)$/.test(parent?.type ?? "") && !isFirst;
      return isDotted ? memberRef(packageOr(parent?.first, parent?.first, file), text) : nameRef(node);
    }
    case "field_access":
    case "scoped_identifier":
    case "scoped_type_identifier":
      return node.children.at(-1);
    case "method_invocation":
      return { kind: "call", of: node.child("name") };
    case "object_creation_expression":
    case "cast_expression":
      return node.child("type");
    case "array_type":
      return listRef(node.first);
    case "array_access":
      return elementRef(node.first);
    case "generic_type":
    case "parenthesized_expression":
      return node.first;
    case "this":
      return scopeRef(nearest(node.scope, "class"));
    case "super":
      return { kind: "either", refs: nearest(node.scope, "class")?.bases ?? [] };
    default:
      return node.type.endsWith("_literal") ? FOREIGN : undefined;
  }
}
