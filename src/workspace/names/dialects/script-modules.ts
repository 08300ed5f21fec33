import { posix } from "node:path";
import { isRecord, parseJson } from "../../../core/json.js";
import { type FileNames, type Layout, type Ref, type SyntaxNode, WHOLE_EXPORT } from "../scopes.js";
import { memberRef, nameRef } from "./support.js";

/** A module and its declaration file are one unit, and `./a.js` may name `a.ts`. */
export function scriptUnit(path: string): string {
  return path.replace(/(?:\.d)?\.[cm]?[jt]sx?$/, "");
}

/** Without a source, the file's own module. */
export function moduleRef(source: SyntaxNode | undefined, from: FileNames): Ref {
  return { kind: "module", specifier: source?.text.slice(1, -1) ?? `./${posix.basename(from.path)}`, from };
}

export function declareImport(node: SyntaxNode, file: FileNames): void {
  const [clause] = node.ofType("import_clause", "import_require_clause");
  const module = moduleRef(node.child("source") ?? clause?.child("source"), file);
  const whole: Ref = { kind: "either", refs: [memberRef(module, "default"), module] };
  for (const part of clause?.children ?? []) {
    if (part.type === "identifier") file.bind(part, node.scope, { alias: whole });
    else if (part.type === "namespace_import") file.bind(part.first, node.scope, { alias: module });
    for (const specifier of part.ofType("import_specifier")) {
      const name = specifier.child("name");
      if (name) file.bindAlias(name, specifier.child("alias"), node.scope, memberRef(module, name.text) as Ref);
      else file.bind(specifier.child("alias"), node.scope, { alias: whole });
    }
  }
}

export function declareExport(node: SyntaxNode, file: FileNames): void {
  const source = node.child("source");
  const module = source && moduleRef(source, file);
  // A namespace shows all its names already.
  const exports = node.scope === file.module ? file.exports : file.scope(node, "block");
  const [clause] = node.ofType("export_clause", "namespace_export");
  if (module && !clause) exports.bases.push(module);
  if (clause?.type === "namespace_export") file.bind(clause.first, exports, { alias: module });
  for (const specifier of clause?.ofType("export_specifier") ?? []) {
    const [name, as] = [specifier.child("name"), specifier.child("alias")];
    if (!name) file.bind(as, exports, { alias: memberRef(module, "default") });
    else if (!as && name.end < specifier.end) file.add(name, exports, { key: "default", alias: name });
    else file.bindAlias(name, as, exports, module ? (memberRef(module, name.text) as Ref) : nameRef(name));
  }
  if (clause || source) return;
  const value = node.child("declaration") ?? node.child("value") ?? node.first;
  const head = node.source.slice(node.start, value?.start);
  const key = /\bdefault\s*$/.test(head) ? "default" : /=\s*$/.test(head) ? WHOLE_EXPORT : undefined;
  if (key) file.add(node, exports, { key, alias: value?.child("name") ?? value });
  else if (value?.field === "declaration")
    for (const name of declaredBy(value)) file.add(name, exports, { alias: nameRef(node, name.text) });
  else file.use(value, []);
}

function declaredBy(node: SyntaxNode): SyntaxNode[] {
  if (node.type.includes("identifier")) return node.field === "key" ? [] : [node];
  const name = node.child("name") ?? node.child("left");
  return name ? declaredBy(name) : node.children.flatMap(declaredBy);
}

/** A relative path, a package of the workspace, or an alias such as `@/a` for a source folder above the file. */
export function findScriptUnit(specifier: string, { path }: FileNames, layout: Layout): string | undefined {
  const folder = posix.dirname(path);
  if (specifier.startsWith(".")) return unitAt(posix.join(folder, specifier), layout);
  for (const [home, text] of layout.manifests) {
    const { name } = manifestOf(text);
    if (typeof name !== "string" || !`${specifier}/`.startsWith(`${name}/`)) continue;
    const rest = specifier.slice(name.length);
    return unitAt(posix.join(home, rest), layout) ?? unitAt(posix.join(home, "src", rest), layout);
  }
  const [, tail] = /^(?:[@~]\/|#\/?|src\/)(.+)/.exec(specifier) ?? [];
  for (let above = folder; tail; above = posix.dirname(above)) {
    const unit = unitAt(posix.join(above, "src", tail), layout);
    if (unit || above === "." || layout.manifests.has(above)) return unit ?? unitAt(posix.join(above, tail), layout);
  }
  return undefined;
}

function unitAt(path: string, { units, manifests }: Layout): string | undefined {
  const place = path.replace(/\/$/, "");
  const { exports, main, source } = manifestOf(manifests.get(place) ?? "");
  const entries = [source, ...leavesOf(isRecord(exports) ? (exports["."] ?? exports) : exports), main, "index"];
  // What is built is not indexed, and usually comes from the same name under src.
  const inside = entries
    .flatMap((entry) => (typeof entry === "string" ? [entry, entry.replace(/^(?:\.\/)?\w+\//, "src/")] : []))
    .flatMap((entry) => [posix.join(place, entry), posix.join(place, entry, "index")]);
  return [place, ...inside].map(scriptUnit).find((unit) => units.has(unit));
}

function manifestOf(text: string): Record<string, unknown> {
  const manifest = parseJson(text);
  return isRecord(manifest) ? manifest : {};
}

function leavesOf(value: unknown): unknown[] {
  return isRecord(value) ? Object.values(value).flatMap(leavesOf) : [value];
}
