import type { Node } from "web-tree-sitter";
import { languageOf } from "../../workspace/symbols/languages.js";
import { readTree } from "../../workspace/symbols/parse.js";

/** Lists of names, by the start of the statement that they are in. */
const LISTS: Readonly<Record<string, RegExp>> = {
  list: /^__all__\b/,
  tuple: /^__all__\b/,
  import_from_statement: /^from\b/,
  object: /^(?:module\.exports\s*=|export default\b)/,
  object_pattern: /\brequire\(/,
  export_clause: /^export\b/,
  named_imports: /^import\b/,
};

interface Addition {
  readonly at: number;
  readonly text: string;
}

/**
 * Exports `name` wherever the text exports `neighbour`, and in the same way: by the keyword before its definition, in a
 * list of names, or by an assignment. In a package's index, that includes the import of it.
 */
export async function exportedLike(path: string, text: string, name: string, neighbour: string): Promise<string> {
  const language = languageOf(path);
  const additions = language && (await readTree(text, language, (_, root) => additionsIn(root, name, neighbour)));
  return (additions ?? [])
    .toSorted((a, b) => b.at - a.at)
    .reduce((sofar, { at, text: added }) => sofar.slice(0, at) + added + sofar.slice(at), text);
}

function additionsIn(root: Node, name: string, neighbour: string): Addition[] {
  const statements = root.namedChildren.filter((node) => node !== null);
  const renamed = (text: string): string => text.replaceAll(neighbour, () => name);
  const assigns = (statement: Node, to: string): boolean =>
    statement.text.replace(/^module\./, "").replace(/[\s;]/g, "") === `exports.${to}=${to}`;
  const additions: Addition[] = [];
  for (const statement of statements) {
    if (assigns(statement, neighbour) && !statements.some((each) => assigns(each, name)))
      additions.push({ at: statement.endIndex, text: `\n${renamed(statement.text)}` });
    const own = statements.find((each) => definedBy(each) === name);
    if (
      own &&
      definedBy(statement.childForFieldName("declaration")) === neighbour &&
      !statement.text.startsWith("export default")
    )
      additions.push({ at: own.startIndex, text: "export " });
    for (const list of statement.descendantsOfType(Object.keys(LISTS))) {
      const items =
        list?.namedChildren.filter((node) => node !== null && node.id !== list.childForFieldName("module_name")?.id) ??
        [];
      const item = items.find((each) => nameOf(each) === neighbour);
      if (!item || !LISTS[list?.type ?? ""]?.test(statement.text) || items.some((each) => nameOf(each) === name))
        continue;
      const isAlone = item.previousSibling?.endPosition.row !== item.startPosition.row;
      const gap = isAlone ? `\n${" ".repeat(item.startPosition.column)}` : " ";
      additions.push({ at: item.endIndex, text: `,${gap}${renamed(item.text)}` });
    }
  }
  return additions;
}

/** `a` for `a`, `"a"`, `a: a` and `a as a`. */
function nameOf(item: Node | null): string | undefined {
  return item?.text.match(/^["']?([\w$]+)["']?(?:(?::| as) \1)?$/)?.[1];
}

function definedBy(statement: Node | null): string | undefined {
  const declarator = statement?.firstNamedChild?.type === "variable_declarator" ? statement.firstNamedChild : statement;
  return /_declaration$/.test(statement?.type ?? "") ? declarator?.childForFieldName("name")?.text : undefined;
}
