import { basename } from "node:path";
import { type CommandLine, parseCommandLine, type Words } from "../workspace/command-line.js";
import { absolutePath, isInside, resolvePath } from "../workspace/files/paths.js";
import { isSecret } from "../workspace/secrets.js";
import { fitAnyOrder, fitInOrder } from "./command-pattern.js";
import { LAUNCHERS, RUNNERS, runsAnything, SCRIPT_RUNNERS, SHELLS, SINGLE_PURPOSE } from "./program-kinds.js";

/** Has one of `command`, `edit` and `host`. */
export interface Rule {
  readonly action: "allow" | "deny";
  /** Words with spaces between them. A last `*` stands for any further arguments, or none. */
  readonly command?: string;
  /** A file, or a folder with all below it, from the workspace. */
  readonly edit?: string;
  /** For `fetch`: `example.com` or `*.example.com`, with a port or for every port. */
  readonly host?: string;
}

/** `unsure`: only the shell or the program can tell whether the line runs a denied command. Undefined where no rule decides. */
export type Ruling =
  { readonly type: "allow" } | { readonly type: "deny" | "unsure"; readonly rule: string } | undefined;

const MAX_NESTING = 4;
const MAX_RUNNER_WORDS = 64;
/** Its words are joined by NULs. */
const FILTER = /^(?:(?:head|tail)(?:\0-(?:n\0?)?\d+)?|grep(?:\0-(?:[EFinv]+|[ABC]\0?\d+))*\0[^-\0][^\0]*)$/;

export async function ruleOnCommand(line: string, rules: readonly Rule[]): Promise<Ruling> {
  const [allowed, denied] = [patternsOf(rules, "allow", "command"), patternsOf(rules, "deny", "command")];
  if (allowed.length + denied.length === 0) return undefined;
  const parsed = await parseCommandLine(line);
  const candidates = denied.length > 0 ? await withInnerCommands(parsed, MAX_NESTING) : [];
  const fits = denied.map((pattern) => candidates.map((words) => fitAnyOrder(pattern, words)));
  for (const [type, fit] of [
    ["deny", "yes"],
    ["unsure", "maybe"],
  ] as const) {
    const rule = denied.find((_, index) => fits[index]?.includes(fit));
    if (rule) return { type, rule };
  }
  const isAllowed = parsed.form === "plain" && allowsAll(allowed, withoutFilters(parsed.commands));
  return isAllowed ? { type: "allow" } : undefined;
}

/** A denial holds for the path as written and for where it leads. An allowance needs the latter. */
export async function ruleOnEdit(
  workspace: string,
  paths: { readonly written: readonly string[]; readonly targets: readonly string[] },
  rules: readonly Rule[],
): Promise<Ruling> {
  for (const rule of patternsOf(rules, "deny", "edit")) {
    const place = placeOfRule(workspace, rule);
    // File systems that ignore case would take another spelling for the same file.
    const places = [place, await resolvePath(workspace, place)].map((each) => each.toLowerCase());
    const isDenied = (path: string): boolean => places.some((each) => isInside(each, path.toLowerCase()));
    if ([...paths.written, ...paths.targets].some(isDenied)) return { type: "deny", rule };
  }
  const allowed = patternsOf(rules, "allow", "edit").map((rule) => placeOfRule(workspace, rule));
  return paths.targets.every((path) => allowed.some((place) => isInside(place, path))) ? { type: "allow" } : undefined;
}

export function deniedPlaces(workspace: string, rules: readonly Rule[]): string[] {
  return patternsOf(rules, "deny", "edit").map((rule) => placeOfRule(workspace, rule));
}

/**
 * The rule that "always" offers for a single command, which may follow a `cd` and feed a filter: its program, its subcommand if it has
 * one, and a `*`. There is none where such a rule would allow anything.
 */
export async function prefixOf(line: string): Promise<string | undefined> {
  const { form, commands: all } = await parseCommandLine(line);
  const commands = withoutFilters(all);
  if (form !== "plain" || !commands.slice(0, -1).every(isMoveDown)) return undefined;
  const prefix = prefixOfWords((commands.at(-1) ?? []).map((word) => (typeof word === "string" ? word : "")));
  return prefix && (commands.length === 1 || holdsInSubfolders(prefix)) ? prefix : undefined;
}

function prefixOfWords(words: readonly string[]): string | undefined {
  const isName = (word = ""): boolean => /^[\w./@][\w./+@:-]*$/.test(word);
  const [program = "", second = ""] = words;
  const name = basename(program);
  const length = SINGLE_PURPOSE.has(name) ? 1 : SCRIPT_RUNNERS.has(second) ? 3 : 2;
  const kept = words.slice(0, length);
  // An option may come before a subcommand, as in `git -C dir status`, so no prefix ends at one.
  if (kept.length < length || !isName(program) || !isName(kept.at(-1))) return undefined;
  if (RUNNERS.has(name) || SHELLS.has(name) || name === "ssh") return undefined;
  // In `uv run python` and `npx tsx`, the last word is a program in its turn.
  const namesProgram = length === 3 || LAUNCHERS.has(name);
  if (namesProgram && runsAnything(basename(kept.at(-1) ?? ""))) return undefined;
  return `${kept.join(" ")} *`;
}

function patternsOf(rules: readonly Rule[], action: Rule["action"], kind: "command" | "edit"): string[] {
  return rules.flatMap((rule) => (rule.action === action ? (rule[kind] ?? []) : []));
}

function placeOfRule(workspace: string, rule: string): string {
  return absolutePath(workspace, rule.replace(/(^|\/)\*\*?$/, "$1"));
}

/** A later command that only picks whole lines from its input, as in `| tail -20`, opens no file and needs no rule. */
function withoutFilters(commands: readonly Words[]): Words[] {
  const isFilter = (words: Words): boolean =>
    words.every((word) => typeof word === "string") && FILTER.test(words.join("\0"));
  return commands.filter((words, index) => index === 0 || !isFilter(words));
}

function allowsAll(patterns: readonly string[], commands: readonly Words[]): boolean {
  const allows = (usable: readonly string[], words: Words): boolean =>
    !words.some((word) => typeof word === "string" && isSecret(word)) &&
    usable.some((pattern) => fitInOrder(pattern, words) === "yes");
  if (commands.every((words) => allows(patterns, words))) return true;
  const portable = patterns.filter(holdsInSubfolders);
  return !commands.every(isMoveDown) && commands.every((words) => isMoveDown(words) || allows(portable, words));
}

/** A rule that takes any arguments already lets a line choose its folder, unless the rule itself names a path. */
function holdsInSubfolders(pattern: string): boolean {
  return pattern.trim().endsWith("*") && !pattern.includes("/");
}

/** A `cd` to a folder below the present one, and through none that is hidden or holds secrets. */
function isMoveDown([program, folder, ...rest]: Words): boolean {
  if (program !== "cd" || typeof folder !== "string" || rest.length > 0) return false;
  return /^(?:\.\/)?[\p{L}\w@]/u.test(folder) && !folder.includes("/.") && !isSecret(`${folder}/`);
}

/** Adds what `sudo rm x` and `sh -c "rm x"` would run. What can't be known becomes a command of one computed word. */
async function withInnerCommands({ form, commands }: CommandLine, depth: number): Promise<Words[]> {
  const unknown = [{ text: "", isSingle: false, mayBeOption: true }];
  const nameOf = ([program]: Words): string => (typeof program === "string" ? basename(program) : "");
  const found: Words[] = form === "unparsed" ? [unknown] : [];
  for (const words of commands) {
    const runs = RUNNERS.has(nameOf(words));
    if (runs && words.length > MAX_RUNNER_WORDS) found.push(unknown);
    const inner = runs ? words.slice(0, MAX_RUNNER_WORDS).map((_, index) => words.slice(index)) : [words];
    found.push(...inner);
    const args = inner.find((command) => SHELLS.has(nameOf(command)))?.slice(1);
    if (!args) continue;
    if (depth === 0 || !args.every((word) => typeof word === "string")) found.push(unknown);
    else found.push(...(await withInnerCommands(await parseCommandLine(scriptIn(args)), depth - 1)));
  }
  return found;
}

/** What follows a shell's own options, of which a few take a value, as in `bash -eo pipefail -c "rm x"`. */
function scriptIn(args: readonly string[]): string {
  const isOption = (word = ""): boolean => /^[-+]/.test(word);
  const takesValue = (word = ""): boolean => /^(?:[-+][a-z]*o|--rcfile|--init-file)$/i.test(word);
  const start = args.findIndex((word, at) => !isOption(word) && !takesValue(args[at - 1]));
  return start < 0 ? "" : args.slice(start).join(" ");
}
