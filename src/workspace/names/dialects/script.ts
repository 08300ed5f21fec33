import {
  type BindingFacts,
  type Dialect,
  type FileNames,
  FOREIGN,
  type Ref,
  type Scope,
  type SyntaxNode,
  WHOLE_EXPORT,
} from "../scopes.js";
import { declareExport, declareImport, findScriptUnit, moduleRef, scriptUnit } from "./script-modules.js";
import { elementRef, forEach, listRef, memberRef, nameRef, nearest, scopeRef, wordSet } from "./support.js";

const FUNCTIONS = `function_declaration generator_function_declaration function_signature function_expression
  generator_function arrow_function method_definition method_signature abstract_method_signature function_type
  constructor_type call_signature construct_signature class_static_block`;
const OWN_THIS = [...wordSet(FUNCTIONS)].filter((type) => type !== "arrow_function");
const KEYS = ["property_identifier", "private_property_identifier"];
const LITERALS = wordSet("string template_string number regex");
const TRANSPARENT = wordSet(
  "parenthesized_expression await_expression non_null_expression satisfies_expression type_annotation parenthesized_type readonly_type",
);
const BUILTIN_TYPES = [Object, Function, Array, String, Number, Map, Set, Promise, RegExp, Date, Error, EventTarget];

/** JavaScript and TypeScript. */
export const SCRIPT_NAMES: Dialect = {
  nameTypes: ["identifier", "type_identifier", ...KEYS],
  manifest: "package.json",
  hasExports: true,
  reserved: wordSet(`await break case catch class const continue debugger default delete do else enum export extends
    false finally for function if import in instanceof let new null return static super switch this throw true try typeof
    var void while with yield`),
  usualMembers: new Set([
    ...BUILTIN_TYPES.flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
    ...wordSet("close code data done emit end id json next off on once pipe read send text type value write"),
  ]),
  unitOf: scriptUnit,
  findUnit: findScriptUnit,
  refOf,
  declare: {
    ...forEach(FUNCTIONS, declareFunction),
    ...forEach("class_declaration abstract_class_declaration class interface_declaration", declareClass),
    ...forEach("statement_block for_statement switch_body conditional_type index_signature", (node, file) => {
      if (node.type === "index_signature") file.bind(node.child("name"), file.open(node, "block"));
      else if (node.field !== "body" || node.parent?.inner === undefined) file.open(node, "block");
    }),
    catch_clause: (node, file) => bindPattern(node.child("parameter"), file.open(node, "block"), file, {}),
    for_in_statement(node, file) {
      const [scope, left] = [file.open(node, "block"), node.child("left")];
      const [keyword] = /\b(?:var|let|const|using)\b/.exec(node.source.slice(node.start, left?.start)) ?? [];
      if (keyword)
        bindPattern(left, keyword === "var" ? hoisted(scope) : scope, file, { value: elementRef(node.child("right")) });
    },
    variable_declarator: declareVariable,
    ...forEach("required_parameter optional_parameter", (node, file) => {
      const [pattern, type] = [node.child("pattern"), node.child("type")];
      file.use(node.child("name"), []);
      bindPattern(pattern, node.scope, file, { type });
      const isField = /^(?:public|private|protected|readonly)\s/.test(node.text) && pattern?.type === "identifier";
      if (isField) file.add(pattern, node.scope, { owner: thisRef(node), alias: pattern });
    }),
    ...forEach("type_parameter mapped_type_clause", (node, file) => file.bind(node.child("name"), node.scope)),
    infer_type: (node, file) => file.bind(node.first, node.scope),
    type_alias_declaration(node, file) {
      file.open(node, "block");
      file.bind(node.child("name"), node.scope, { value: node.child("value") });
    },
    ...forEach("enum_declaration internal_module module", (node, file) => {
      let name = node.child("name");
      while (name?.type === "nested_identifier" || name?.type === "member_expression") name = name.first;
      const body = file.open(node, "namespace");
      if (name?.type === "identifier") file.bind(name, node.scope, { body });
    }),
    enum_body(node, file) {
      for (const member of node.children) bindKey(member.child("name") ?? member, node.scope, file, {});
    },
    ...forEach("object object_type", (node, file) => {
      const scope = file.open(node, "object");
      const assigned = node.field === "right" ? node.parent?.child("left") : undefined;
      if (assigned?.child("property")?.text === "prototype") scope.owner = assigned;
      const type = node.field === "value" ? node.parent?.child("type") : undefined;
      scope.bases.push(
        ...(type ? [type] : []),
        ...node.ofType("spread_element").flatMap((spread) => spread.first ?? []),
      );
    }),
    pair(node, file) {
      const value = node.child("value");
      const key = node.child("key");
      const isAlias = isExported(node.parent) || value?.child("name")?.text === key?.text;
      bindKey(key, node.scope, file, isAlias ? exported(value) : { value });
    },
    shorthand_property_identifier(node, file) {
      const value = nameRef(node);
      const binding = file.add(node, node.scope, isExported(node.parent) ? { alias: value } : { value });
      file.use(node, [{ kind: "binding", binding }, value], ": ");
    },
    shorthand_property_identifier_pattern(node, file) {
      if (!file.tokenAt(node)) file.use(node, [memberRef(undefined, node.text), nameRef(node)], ": ");
    },
    ...forEach("field_definition public_field_definition property_signature", (node, file) =>
      bindKey(node.child("name") ?? node.child("property"), node.scope, file, {
        type: node.child("type"),
        value: node.child("value"),
      }),
    ),
    assignment_expression: declareAssignment,
    return_statement(node) {
      if (node.first && node.first.type !== "null") nearest(node.scope, "function")?.results.push(node.first);
    },
    import_statement: declareImport,
    import_alias: (node, file) => file.bind(node.first, node.scope, { alias: node.children[1] }),
    export_statement: declareExport,
    ...forEach("jsx_opening_element jsx_closing_element jsx_self_closing_element", (node, file) => {
      const name = node.child("name");
      if (name?.type === "identifier" && /^[a-z]/.test(name.text)) file.use(name, []);
    }),
    jsx_namespace_name(node, file) {
      for (const part of node.children) file.use(part, []);
    },
  },
};

function hoisted(scope: Scope): Scope {
  return nearest(scope, "function", "namespace", "module") as Scope;
}

function bindKey(key: SyntaxNode | undefined, scope: Scope, file: FileNames, facts: BindingFacts): void {
  if (key && KEYS.includes(key.type)) file.bind(key, scope, facts);
}

function declareFunction(node: SyntaxNode, file: FileNames): void {
  const [body, name] = [file.open(node, "function"), node.child("name")];
  const facts = { body, type: node.child("return_type") };
  if (node.type.includes("method")) bindKey(name, node.scope, file, facts);
  else if (["function_expression", "generator_function"].includes(node.type)) file.bind(name, wrap(body), facts);
  else {
    // Outside a module, a function that is declared in a block can be called after it.
    const isStrict = node.scope.kind !== "block" || file.root.ofType("import_statement", "export_statement").length > 0;
    file.bind(name, isStrict ? node.scope : hoisted(node.scope), facts);
  }
  for (const parameter of [node.child("parameter"), ...(node.child("parameters")?.children ?? [])])
    bindPattern(parameter, body, file, {});
  const result = node.child("body");
  if (result && result.type !== "statement_block") body.results.push(result);
}

/** A scope around this one, for the name that an expression gives itself. */
function wrap(scope: Scope): Scope {
  scope.parent = { ...scope, kind: "block", bindings: new Map(), bases: [] };
  return scope.parent;
}

function declareClass(node: SyntaxNode, file: FileNames): void {
  const around = file.open(node, "block");
  const body = file.scope(node, "object");
  const members = node.child("body");
  if (members) members.scope = body;
  file.bind(node.child("name"), node.type === "class" ? around : node.scope, { body });
  const clauses = node.ofType("class_heritage").flatMap(({ children }) => children);
  for (const clause of [...clauses, ...node.ofType("extends_type_clause")])
    body.bases.push(...(clause.type.endsWith("_clause") ? clause.children : [clause]));
}

function declareVariable(node: SyntaxNode, file: FileNames): void {
  const [name, type, value] = [node.child("name"), node.child("type"), node.child("value")];
  const scope = node.parent?.type === "variable_declaration" ? hoisted(node.scope) : node.scope;
  const isPattern = name?.type !== "identifier";
  const isAlias = isImport(value) || (isPattern ? scope.kind === "module" : value?.child("name")?.text === name.text);
  bindPattern(name, scope, file, isAlias && !type ? { alias: value } : { type, value: valueRef(value) });
}

/** A name that starts as null has the type of what it is given later. */
function valueRef(value: SyntaxNode | undefined): Ref | undefined {
  return value?.type === "null" ? { kind: "either", refs: [] } : value;
}

function isImport(value: SyntaxNode | undefined): boolean {
  let root = value;
  while (root && (root.type === "member_expression" || TRANSPARENT.has(root.type))) root = root.first;
  return ["require", "import"].includes(root?.child("function")?.text ?? "");
}

/** `facts` are those of the whole pattern's value. */
function bindPattern(pattern: SyntaxNode | undefined, scope: Scope, file: FileNames, facts: BindingFacts): void {
  const part = (key: SyntaxNode): Ref => memberRef(facts.alias ?? facts.type ?? facts.value, key.text) as Ref;
  const factsOf = (key: SyntaxNode): BindingFacts => (facts.alias ? { alias: part(key) } : { value: part(key) });
  if (pattern?.type === "identifier") file.bind(pattern, scope, facts);
  else if (pattern?.type === "shorthand_property_identifier_pattern") {
    const binding = file.add(pattern, scope, factsOf(pattern));
    file.use(pattern, [part(pattern), { kind: "binding", binding }], ": ");
  } else if (pattern?.type === "pair_pattern") {
    const key = pattern.child("key") as SyntaxNode;
    if (KEYS.includes(key.type)) file.use(key, [part(key)]);
    bindPattern(pattern.child("value"), scope, file, { value: part(key) });
  } else if (pattern?.type.endsWith("assignment_pattern")) bindPattern(pattern.child("left"), scope, file, facts);
  else if (pattern?.type.endsWith("_pattern"))
    for (const each of pattern.children) bindPattern(each, scope, file, pattern.type === "object_pattern" ? facts : {});
}

function isExportsObject(node: SyntaxNode | undefined): boolean {
  return node?.text === "module.exports" || node?.text === "exports";
}

/** The object of `module.exports = {…}` or `export default {…}`. */
function isExported(object: SyntaxNode | undefined): boolean {
  const parent = object?.parent;
  if (parent?.type === "arguments" && parent.parent?.child("function")?.text === "Object.freeze")
    return isExported(parent.parent);
  return parent?.type === "export_statement" || (object?.field === "right" && isExportsObject(parent?.child("left")));
}

/** An export of a name is another name for it. */
function exported(value: SyntaxNode | undefined): BindingFacts {
  const isNamed = value?.type === "identifier" || value?.type === "member_expression" || value?.child("name");
  return isNamed || isImport(value) ? { alias: value } : { value };
}

function declareAssignment(node: SyntaxNode, file: FileNames): void {
  const [left, right] = [node.child("left") as SyntaxNode, node.child("right")];
  const [owner, key] = [left.child("object"), left.child("property")];
  if (left.text === "module.exports") file.add(left, file.exports, { key: WHOLE_EXPORT, ...exported(right) });
  else if (owner && key && key.text !== "prototype") {
    const isAlias = isExportsObject(owner) || right?.child("name")?.text === key.text;
    const facts = isAlias ? exported(right) : { value: valueRef(right) };
    bindKey(key, node.scope, file, { ...facts, owner: isExportsObject(owner) ? moduleRef(undefined, file) : owner });
  }
}

function thisRef(at: SyntaxNode): Ref | undefined {
  const holder = at.within(...OWN_THIS, "class_body");
  if (holder?.scope.kind === "object") return scopeRef(holder.scope);
  if (holder?.field === "right") return holder.parent?.child("left")?.child("object") ?? holder;
  // A function that is passed on gets whatever `this` its caller chooses.
  return holder?.type === "function_declaration" || holder?.field === "value" ? holder : undefined;
}

function refOf(node: SyntaxNode, file: FileNames): Ref | undefined {
  const { parent } = node;
  if (TRANSPARENT.has(node.type)) return node.first;
  if (node.inner?.kind === "function" || node.inner?.kind === "object")
    return node.child("name") ?? scopeRef(node.inner);
  switch (node.type) {
    case "identifier":
      return nameRef(node);
    case "type_identifier":
      return node.field === "name" && parent?.child("module") ? memberRef(parent.first, node.text) : nameRef(node);
    case "property_identifier":
    case "private_property_identifier": {
      const object = parent?.child("object");
      return memberRef(isExportsObject(object) ? moduleRef(undefined, file) : object, node.text);
    }
    case "member_expression":
    case "nested_identifier":
      if (isExportsObject(node)) return moduleRef(undefined, file);
      return node.child("property")?.text === "prototype" ? node.first : node.child("property");
    case "nested_type_identifier":
      return node.child("name");
    case "array":
    case "array_type":
      return listRef(...node.children);
    case "subscript_expression":
      return elementRef(node.first);
    case "generic_type":
      if (["Array", "ReadonlyArray", "Set", "Iterable"].includes(node.first?.text ?? ""))
        return listRef(node.children[1]?.first);
      return ["Promise", "Readonly", "Partial"].includes(node.first?.text ?? "") ? node.children[1]?.first : node.first;
    case "union_type":
      return /^(?:null|undefined)$/.test(node.children[1]?.text ?? "") ? node.first : undefined;
    case "as_expression":
      return node.children[1] ?? node.first;
    case "assignment_expression":
      return node.child("right");
    case "class":
      return node.child("name") ?? scopeRef(node.child("body")?.scope);
    case "this":
    case "this_type":
      return thisRef(node);
    case "super":
      return { kind: "either", refs: node.within("class_body")?.scope.bases ?? [] };
    case "new_expression":
      return node.child("constructor");
    case "call_expression": {
      const [callee, argument] = [node.child("function"), node.child("arguments")?.first];
      if (callee?.text === "Object.freeze") return argument;
      if (!isImport(node)) return { kind: "call", of: callee };
      return argument?.type === "string" ? moduleRef(argument, file) : undefined;
    }
    default:
      return LITERALS.has(node.type) ? FOREIGN : undefined;
  }
}
