import { basename } from "node:path";
import { type CommandLine, parseCommandLine, type Words } from "../workspace/command-line.js";
import { absolutePath, isInside, resolvePath } from "../workspace/files/paths.js";
import { isSecret } from "../workspace/secrets.js";

/** Has one of `command` and `edit`. */
export interface Rule {
  readonly action: "allow" | "deny";
  /** Words with spaces between them. A last `*` stands for any further arguments, or none. */
  readonly command?: string;
  /** A file, or a folder with all below it, from the workspace. */
  readonly edit?: string;
}

/** `unsure`: only the shell can tell whether the line runs a denied command. Undefined where no rule decides. */
export type Ruling =
  { readonly type: "allow" } | { readonly type: "deny" | "unsure"; readonly rule: string } | undefined;

/** Programs that run their arguments, and programs that run a line given as one argument. */
const RUNNERS = new Set("builtin command doas env exec find nice nohup setsid sudo time timeout xargs".split(" "));
const SHELLS = new Set("bash dash eval sh zsh".split(" "));
/** What these do depends wholly on their arguments, so a prefix of them would allow anything. */
const INTERPRETERS = /^(?:python[\d.]*|node|deno|perl|ruby|php|awk|source|\.)$/;
const SCRIPT_RUNNERS = new Set(["run", "exec", "-m"]);
const MAX_NESTING = 4;
const MAX_RUNNER_WORDS = 64;

export async function ruleOnCommand(line: string, rules: readonly Rule[]): Promise<Ruling> {
  const [allowed, denied] = [patternsOf(rules, "allow", "command"), patternsOf(rules, "deny", "command")];
  if (allowed.length + denied.length === 0) return undefined;
  const parsed = await parseCommandLine(line);
  const candidates = denied.length > 0 ? await withInnerCommands(parsed, MAX_NESTING) : [];
  for (const [type, fit] of [
    ["deny", "yes"],
    ["unsure", "maybe"],
  ] as const) {
    const rule = denied.find((pattern) => candidates.some((words) => fitOf(pattern, words, basename) === fit));
    if (rule) return { type, rule };
  }
  const isAllowed = (words: Words): boolean =>
    !words.some((word) => word && isSecret(word)) && allowed.some((pattern) => fitOf(pattern, words) === "yes");
  return parsed.form === "plain" && parsed.commands.every(isAllowed) ? { type: "allow" } : undefined;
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

/** The rule that "always" offers for a single command: its program, its subcommand if it has one, and a `*`. */
export async function prefixOf(line: string): Promise<string | undefined> {
  const { form, commands } = await parseCommandLine(line);
  const [[program, second, third] = []] = commands;
  if (form !== "plain" || commands.length > 1 || !program || !/^[\w./+-]+$/.test(program)) return undefined;
  const name = basename(program);
  if (RUNNERS.has(name) || SHELLS.has(name)) return undefined;
  const isName = (word = ""): boolean => /^\w[\w./:-]*$/.test(word);
  if (SCRIPT_RUNNERS.has(second ?? "")) return isName(third) ? `${program} ${second} ${third} *` : undefined;
  if (isName(second)) return `${program} ${second} *`;
  // Options may come before a subcommand, as in `git -C dir status`, so only a bare program is offered alone.
  return commands[0]?.length === 1 && !INTERPRETERS.test(name) ? `${program} *` : undefined;
}

function patternsOf(rules: readonly Rule[], action: Rule["action"], kind: "command" | "edit"): string[] {
  return rules.flatMap((rule) => (rule.action === action ? (rule[kind] ?? []) : []));
}

function placeOfRule(workspace: string, rule: string): string {
  return absolutePath(workspace, rule.replace(/(^|\/)\*\*?$/, "$1"));
}

/** `nameOf` says how much of a program's path counts. */
function fitOf(pattern: string, words: Words, nameOf = (path: string) => path): "yes" | "maybe" | "no" {
  const wanted = pattern.trim().split(/\s+/);
  const open = wanted.at(-1) === "*";
  if (open) wanted.pop();
  for (const [index, word] of words.entries()) {
    const expected = wanted[index];
    if (expected === undefined && open) return "yes";
    // A computed word may become any number of words.
    if (word === undefined) return "maybe";
    if (index === 0 ? nameOf(word) !== nameOf(expected ?? "") : word !== expected) return "no";
  }
  return words.length === wanted.length ? "yes" : "no";
}

/** Adds what `sudo rm x` and `sh -c "rm x"` would run. What can't be known becomes a command of one computed word. */
async function withInnerCommands({ form, commands }: CommandLine, depth: number): Promise<Words[]> {
  const unknown = [undefined];
  const found: Words[] = form === "unparsed" ? [unknown] : [];
  for (const words of commands) {
    const runs = RUNNERS.has(basename(words[0] ?? ""));
    if (runs && words.length > MAX_RUNNER_WORDS) found.push(unknown);
    const inner = runs ? words.slice(0, MAX_RUNNER_WORDS).map((_, index) => words.slice(index)) : [words];
    found.push(...inner);
    const [shell, ...scripts] = inner.find(([program = ""]) => SHELLS.has(basename(program))) ?? [];
    const isKnown = depth > 0 && !scripts.includes(undefined);
    if (shell && !isKnown) found.push(unknown);
    if (!shell || !isKnown) continue;
    const script = scripts.slice(scripts.findIndex((word) => !word?.startsWith("-"))).join(" ");
    found.push(...(await withInnerCommands(await parseCommandLine(script), depth - 1)));
  }
  return found;
}
