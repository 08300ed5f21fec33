import { posix } from "node:path";
import { type Dialect, type FileNames, FOREIGN, type Layout, type Ref, type SyntaxNode } from "../scopes.js";
import { elementRef, forEach, listRef, memberRef, nameRef, scopeRef, wordSet } from "./support.js";

const BLOCKS = `block if_statement for_statement expression_switch_statement expression_case type_case default_case
  communication_case function_type`;

export const GO_NAMES: Dialect = {
  nameTypes: ["identifier", "type_identifier", "field_identifier"],
  manifest: "go.mod",
  sharesUnits: true,
  reserved: wordSet(`break case chan const continue default defer else fallthrough for func go goto if import interface
    map package range return select struct switch type var`),
  usualMembers: wordSet(
    "Add Close Done Error Get Len Less Lock Name Next Read Reset Run Set String Swap Unlock Wait Write",
  ),
  // A folder may hold a second package, for tests.
  unitOf: (path, source) => posix.dirname(path) + (/^package\s+\w+_test\b/m.test(source) ? "/_test" : ""),
  isImplicit: ({ type }) => type === "interface_type",
  findUnit,
  refOf,
  declare: {
    ...forEach(BLOCKS, (node, file) => file.open(node, "block")),
    ...forEach("function_declaration method_declaration method_elem func_literal", (node, file) => {
      const result = node.child("result");
      file.bind(node.child("name"), node.scope, {
        body: file.open(node, "function"),
        owner: node.child("receiver")?.first?.child("type"),
        type: result?.type === "parameter_list" ? result.first?.child("type") : result,
      });
    }),
    ...forEach("type_spec type_alias", (node, file) => {
      const type = node.child("type");
      const body = file.scope(type ?? node, "object");
      if (type) type.inner = body;
      file.bind(node.child("name"), node.scope, node.type === "type_alias" ? { value: type } : { body });
    }),
    ...forEach("struct_type interface_type", (node, file) => {
      node.inner ??= file.scope(node, "object");
      node.inner.bases.push(...node.ofType("type_elem"));
    }),
    ...forEach(
      "parameter_declaration variadic_parameter_declaration type_parameter_declaration field_declaration",
      (node, file) => {
        const [names, type] = [node.all("name"), node.child("type") as SyntaxNode];
        for (const name of names)
          file.bind(name, node.scope, { type: node.type.startsWith("variadic") ? listRef(type) : type });
        if (names.length > 0 || node.type !== "field_declaration") return;
        // An embedded type gives its members, and a field of its own name.
        node.scope.bases.push(type);
        file.add(type.child("name") ?? type, node.scope, { alias: type });
      },
    ),
    ...forEach("var_spec const_spec", (node, file) => declareAll(node.all("name"), node.child("value"), node, file)),
    ...forEach("short_var_declaration range_clause receive_statement", (node, file) => {
      const [left, right] = [node.child("left"), node.child("right")];
      if (left && node.source.slice(left.end, right?.start).includes(":="))
        declareAll(left.children, right, node, file);
    }),
    type_switch_statement(node, file) {
      file.bind(node.child("alias")?.first, file.open(node, "block"), { from: node.child("value")?.end });
    },
    import_spec(node, file) {
      const [name, specifier] = [node.child("name"), node.child("path")?.text.slice(1, -1) ?? ""];
      const alias: Ref = { kind: "module", specifier, from: file };
      if (name?.type === "dot") file.module.bases.push(alias);
      else file.add(node, file.own, { key: name?.text ?? posix.basename(specifier.replace(/[/.]v\d+$/, "")), alias });
    },
  },
};

function declareAll(names: SyntaxNode[], values: SyntaxNode | undefined, node: SyntaxNode, file: FileNames): void {
  const from = node.scope.kind === "module" ? undefined : node.end;
  for (const [at, name] of names.entries()) {
    const value =
      values?.type === "expression_list"
        ? values.children[at]
        : at === 1 && node.type === "range_clause"
          ? elementRef(values)
          : undefined;
    file.bind(name, node.scope, { type: node.child("type"), value, from });
  }
}

/** The type of a literal, which one inside a slice or a map may leave out. */
function literalType(value: SyntaxNode | undefined): SyntaxNode | undefined {
  const outer = value?.parent?.child("type") ? undefined : value?.within("literal_value");
  const container = outer && literalType(outer);
  return value?.parent?.child("type") ?? container?.child("element") ?? container?.child("value");
}

function refOf(node: SyntaxNode): Ref | undefined {
  const { parent } = node;
  switch (node.type) {
    case "identifier": {
      const type = parent?.field === "key" ? literalType(parent.parent?.parent) : undefined;
      return type && !/^(?:map|slice|array|implicit_length_array)_type$/.test(type.type)
        ? memberRef(type, node.text)
        : nameRef(node);
    }
    case "package_identifier":
    case "type_identifier":
      return node.field === "name" && parent?.child("package") ? memberRef(parent.first, node.text) : nameRef(node);
    case "field_identifier":
      return memberRef(parent?.child("operand"), node.text);
    case "selector_expression":
    case "qualified_type":
      return node.children.at(-1);
    case "call_expression":
      return node.first?.text === "new" ? node.child("arguments")?.first : { kind: "call", of: node.first };
    case "composite_literal":
    case "generic_type":
    case "type_assertion_expression":
      return node.child("type");
    case "slice_type":
    case "array_type":
    case "map_type":
      return listRef(node.children.at(-1));
    case "index_expression":
      return elementRef(node.first);
    case "pointer_type":
    case "type_elem":
    case "unary_expression":
    case "parenthesized_expression":
      return node.first;
    case "struct_type":
    case "interface_type":
      return scopeRef(node.inner);
    default:
      return node.type.endsWith("_literal") ? FOREIGN : undefined;
  }
}

function findUnit(specifier: string, _from: FileNames, { manifests, units }: Layout): string | undefined {
  const folders = [...manifests].flatMap(([folder, text]) => {
    const [, name] = /^module\s+"?([^\s"]+)/m.exec(text) ?? [];
    return name && `${specifier}/`.startsWith(`${name}/`) ? posix.join(folder, specifier.slice(name.length)) : [];
  });
  return folders.find((folder) => units.has(folder));
}
