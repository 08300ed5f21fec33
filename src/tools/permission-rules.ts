import { basename } from "node:path";
import { type CommandLine, parseCommandLine, parseWithComputedWords, type Word } from "../workspace/command-line.js";
import { absolutePath, isInside, resolvePath } from "../workspace/files/paths.js";
import { isSecret } from "../workspace/secrets.js";
import { fitAnyOrder, fitInOrder } from "./command-pattern.js";
import { LAUNCHERS, RUNNERS, runsAnything, SCRIPT_RUNNERS, SHELLS, SINGLE_PURPOSE } from "./program-kinds.js";

/** Has one of `command` and `edit`. */
export interface Rule {
  readonly action: "allow" | "deny";
  /**
   * Words with spaces between them. A last `*` stands for any further arguments, or none.
   * An allowance may name several commands in a row, with ` && ` between them.
   */
  readonly command?: string;
  /** A file, or a folder with all below it, from the workspace. */
  readonly edit?: string;
}

/** `unsure`: only the shell or the program can tell whether the line runs a denied command. Undefined where no rule decides. */
export type Ruling =
  { readonly type: "allow" } | { readonly type: "deny" | "unsure"; readonly rule: string } | undefined;

type Command = readonly Word[];

const MAX_NESTING = 4;
const MAX_RUNNER_WORDS = 64;

export async function ruleOnCommand(line: string, rules: readonly Rule[]): Promise<Ruling> {
  const [allowed, denied] = [patternsOf(rules, "allow", "command"), patternsOf(rules, "deny", "command")];
  if (allowed.length + denied.length === 0) return undefined;
  const parsed = await parseWithComputedWords(line);
  const candidates = denied.length > 0 ? await withInnerCommands(parsed, MAX_NESTING) : [];
  const fits = denied.map((pattern) => candidates.map((words) => fitAnyOrder(pattern, words)));
  for (const [type, fit] of [
    ["deny", "yes"],
    ["unsure", "maybe"],
  ] as const) {
    const rule = denied.find((_, index) => fits[index]?.includes(fit));
    if (rule) return { type, rule };
  }
  const namesSecret = parsed.commands.some((words) => words.some((word) => typeof word === "string" && isSecret(word)));
  return parsed.form === "plain" && !namesSecret && coverAll(allowed, parsed.commands) ? { type: "allow" } : undefined;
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
 * The rule that "always" offers for a single command, which may follow a `cd`: its program, its subcommand if it has
 * one, and a `*`. There is none where such a rule would allow anything.
 */
export async function prefixOf(line: string): Promise<string | undefined> {
  const { form, commands } = await parseCommandLine(line);
  const isName = (word = ""): boolean => /^[\w./@][\w./+@:-]*$/.test(word);
  const moves = commands.slice(0, -1);
  const onlyMoves = moves.every(
    ([program, folder, ...rest]) => program === "cd" && isName(folder) && rest.length === 0,
  );
  if (form !== "plain" || !onlyMoves) return undefined;
  const words = commands.at(-1) ?? [];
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
  return [...moves, [...kept, "*"]].map((each) => each.join(" ")).join(" && ");
}

function patternsOf(rules: readonly Rule[], action: Rule["action"], kind: "command" | "edit"): string[] {
  return rules.flatMap((rule) => (rule.action === action ? (rule[kind] ?? []) : []));
}

function placeOfRule(workspace: string, rule: string): string {
  return absolutePath(workspace, rule.replace(/(^|\/)\*\*?$/, "$1"));
}

/** Whether the commands can be split into runs that each fit a pattern. */
function coverAll(patterns: readonly string[], commands: readonly Command[]): boolean {
  const runs = patterns.map((pattern) => pattern.split(" && "));
  const starts = new Set([0]);
  for (const start of starts) {
    const fitting = runs.filter((run) =>
      run.every((part, at) => fitInOrder(part, commands[start + at] ?? []) === "yes"),
    );
    for (const { length } of fitting) if (start + length <= commands.length) starts.add(start + length);
  }
  return starts.has(commands.length);
}

/** Adds what `sudo rm x` and `sh -c "rm x"` would run. What can't be known becomes a command of one computed word. */
async function withInnerCommands({ form, commands }: CommandLine<Word>, depth: number): Promise<Command[]> {
  const unknown = [{ isSingle: false, mayBeOption: true }];
  const nameOf = ([program]: Command): string => (typeof program === "string" ? basename(program) : "");
  const found: Command[] = form === "unparsed" ? [unknown] : [];
  for (const words of commands) {
    const runs = RUNNERS.has(nameOf(words));
    if (runs && words.length > MAX_RUNNER_WORDS) found.push(unknown);
    const inner = runs ? words.slice(0, MAX_RUNNER_WORDS).map((_, index) => words.slice(index)) : [words];
    found.push(...inner);
    const args = inner.find((command) => SHELLS.has(nameOf(command)))?.slice(1);
    if (!args) continue;
    if (depth === 0 || !args.every((word) => typeof word === "string")) found.push(unknown);
    else found.push(...(await withInnerCommands(await parseWithComputedWords(scriptIn(args)), depth - 1)));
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
