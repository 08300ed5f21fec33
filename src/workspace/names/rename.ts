import { ToolError } from "../../core/errors.js";
import { compareText, countNewlines, listed } from "../../core/text.js";
import { displayPath } from "../files/paths.js";
import type { Place } from "../place.js";
import { ripgrep } from "../process/ripgrep.js";
import { pacer } from "../symbols/pace.js";
import { indexOf } from "../symbols/symbol-index.js";
import { wantedName } from "../symbols/wanted-name.js";
import { dialectOf } from "./dialects.js";
import { type Declared, dottedName, isLocal, Namesakes } from "./namesakes.js";
import { Project } from "./project.js";
import { DOUBTS, type RenamedFile, Renaming, type Uncertainty, wordPattern } from "./renaming.js";
import type { Dialect, FileNames } from "./scopes.js";

export interface UnsurePlace {
  readonly path: string;
  readonly line: number;
  readonly doubt: Uncertainty;
  /** The line, with secrets masked. */
  readonly text: string;
}

export interface RenamePlan {
  /** What is renamed, such as `Triangle.area`, and the file that defines it. */
  readonly dottedName: string;
  readonly path: string;
  readonly newName: string;
  readonly files: readonly RenamedFile[];
  /** How many words change. */
  readonly count: number;
  /** The likeliest to need a look come first. */
  readonly unsure: readonly UnsurePlace[];
}

const NAME = /^#?[\p{L}_$][\p{L}\p{N}_$]*$/u;
/** All their trees are in memory at once. */
const MAX_PARSED_CHARS = 12_000_000;

/**
 * Works out a rename, and changes nothing. `written` is a name, `Class.method` or `path:name`. Throws a `ToolError` if
 * that names no definition or several, or if `to` is taken.
 */
export async function planRename(written: string, to: string, place: Place): Promise<RenamePlan> {
  const [, path, rest = ""] = /^(?:(.+\.\w+):+(?!:))?(.*)$/s.exec(written.trim()) ?? [];
  const file = path && dialectOf(path) ? path.replace(/^\.\//, "") : undefined;
  const dotted = (file ? rest : written).trim().replaceAll("::", ".").replace(/\(.*/s, "");
  const parts = dotted.split(".").filter((part) => part !== "prototype");
  const wanted = parts.every((part) => NAME.test(part)) ? parts : [wantedName(dotted, "definition")?.name ?? ""];
  const [name, newName] = [
    wanted.at(-1) as string,
    to
      .trim()
      .replace(/\(\)$/, "")
      .replace(/^(?:\w+(?:\.|::))+/, ""),
  ];
  if (name === "") throw new ToolError("Give the name of one function, class or variable, or Class.method.");
  if (!NAME.test(newName) || newName.startsWith("#") !== name.startsWith("#"))
    throw new ToolError(`Not renamed: ${JSON.stringify(to)} is not a valid name for ${name}.`);
  if (name === newName) throw new ToolError(`Not renamed: ${name} already has that name.`);

  const found = await findNamesakes(name, newName, place);
  // `symbols` shows a private member without its sign.
  const isPrivate =
    !name.startsWith("#") &&
    found.every(({ declared }) => declared.length === 0) &&
    (await findNamesakes(`#${name}`, `#${newName}`, place)).some(({ declared }) => declared.length > 0);
  if (isPrivate)
    return planRename((file ? `${file}:` : "") + [...wanted.slice(0, -1), `#${name}`].join("."), `#${newName}`, place);
  const [namesakes, target] = choose(found, wanted, file);
  const renaming = new Renaming(namesakes, target, newName);
  renaming.refuseClash(await parsed(namesakes.project, newName, place.signal));
  const { files, count, doubts } = renaming.edits();
  const covered = new Set(namesakes.files.map((each) => each.path));
  const { matches } = await ripgrep(
    `(?-i)\\b${name.replace(/^[#$]/, "").replaceAll("$", "\\$")}\\b`,
    "regex",
    place.workspace,
    place,
  );
  const elsewhere = matches
    .map(
      ({ path, line, text }): UnsurePlace => ({ path: displayPath(place.workspace, path), line, text, doubt: "text" }),
    )
    .filter((match) => !covered.has(match.path));
  const inCode = doubts.map(({ file, offset, doubt }): UnsurePlace => {
    const { source } = file.root;
    const end = source.indexOf("\n", offset);
    const text = place.secrets.mask(source.slice(source.lastIndexOf("\n", offset) + 1, end < 0 ? undefined : end));
    return { path: file.path, line: countNewlines(source, 0, offset) + 1, doubt, text };
  });
  const unsure = [
    ...new Map([...inCode, ...elsewhere].map((each) => [`${each.path}:${each.line}:${each.doubt}`, each])).values(),
  ].sort((a, b) => DOUBTS.indexOf(a.doubt) - DOUBTS.indexOf(b.doubt) || compareText(a.path, b.path) || a.line - b.line);
  return { dottedName: dottedName(target), path: target.binding.scope.file.path, newName, files, count, unsure };
}

/** One for each language whose files hold the name. */
async function findNamesakes(name: string, newName: string, place: Place): Promise<Namesakes[]> {
  const sources = await indexOf(place.workspace).sources(place);
  const holders = sources?.filter(({ source }) => holdsWord(source, name) || holdsWord(source, newName)) ?? [];
  if (!sources || holders.reduce((sum, { source }) => sum + source.length, 0) > MAX_PARSED_CHARS)
    throw new ToolError(`Not renamed: too much code holds ${name} or ${newName} to parse it all. Use search and edit.`);
  const found: Namesakes[] = [];
  for (const dialect of new Set(holders.map(({ path }) => dialectOf(path) as Dialect))) {
    const own = sources.filter(({ path }) => dialectOf(path) === dialect).sort((a, b) => compareText(a.path, b.path));
    const project = await Project.open(
      place.workspace,
      dialect,
      new Map(own.map(({ path, source }) => [path, source])),
    );
    found.push(new Namesakes(project, name, await parsed(project, name, place.signal)));
  }
  return found;
}

function holdsWord(source: string, word: string): boolean {
  return source.includes(word) && wordPattern(word).test(source);
}

async function parsed(project: Project, word: string, signal: AbortSignal): Promise<FileNames[]> {
  const pace = pacer(signal);
  const files: FileNames[] = [];
  for (const path of project.holding(word)) {
    await pace();
    const file = holdsWord(project.sources.get(path) as string, word) && project.file(path);
    if (file) files.push(file);
  }
  return files;
}

/** Of all that fit, a definition goes before an import or a local, and a whole name before the end of a longer one. */
function choose(
  found: readonly Namesakes[],
  wanted: readonly string[],
  path: string | undefined,
): [Namesakes, Declared] {
  const dotted = wanted.join(".");
  const fitting = found.flatMap((namesakes) =>
    namesakes.declared.flatMap((declared) => {
      const { binding, entity } = declared;
      const [file, own] = [binding.scope.file.path, dottedName(declared)];
      const whole = `.${file.replace(/(?:\/(?:__init__|index|mod))?\.\w+$/, "").replaceAll("/", ".")}.${own}`;
      if (!whole.endsWith(`.${dotted}`) || (path !== undefined && !`/${file}`.endsWith(`/${path}`))) return [];
      const rank = Number(binding.alias !== undefined) * 4 + Number(isLocal(declared)) * 2 + Number(own !== dotted);
      return {
        namesakes,
        declared,
        rank,
        group: `${found.indexOf(namesakes)}${namesakes.groupOf(entity)}`,
        label: `${file}:${own}`,
      };
    }),
  );
  const best = fitting.reduce((least, { rank }) => Math.min(least, rank), Infinity);
  const choices = [
    ...new Map(
      fitting
        .filter(({ rank }) => rank === best)
        .reverse()
        .map((each) => [each.group, each]),
    ).values(),
  ];
  const [first, second] = choices;
  if (!first)
    throw new ToolError(
      `Not renamed: found no definition of ${dotted}${path ? ` in ${path}` : ""}. Use symbols or search to find its name.`,
    );
  if (!second) return [first.namesakes, first.declared];
  const labels = [...new Set(choices.map(({ label }) => label))].sort(compareText);
  // Of a field and a method with one name, the method is meant.
  const [method, another] = choices.filter(({ declared }) => declared.binding.body);
  if (labels.length === 1 && method && !another) return [method.namesakes, method.declared];
  if (labels.length === 1) throw new ToolError(`Not renamed: ${labels[0]} is declared in several blocks. Use edit.`);
  throw new ToolError(
    `Not renamed: several things are named ${dotted}. Give one of these as the name: ${listed(labels)}.`,
  );
}
