import { existsSync, statSync } from "node:fs";
import { type CommandLine, parseCommandLine, type Words } from "../../workspace/command-line.js";
import { isInside, resolvePath } from "../../workspace/files/paths.js";
import { isSecret } from "../../workspace/secrets.js";

/** Whether a program only looks, with these arguments. A word that the shell would compute is given as written. */
type Judge = (args: readonly string[]) => boolean;

const always: Judge = () => true;
const without =
  (pattern: RegExp): Judge =>
  (args) =>
    !args.some((word) => pattern.test(word));
const operandsOf = (args: readonly string[]): string[] => args.filter((word) => !word.startsWith("-"));
const each = (names: string, judge: Judge): [string, Judge][] => names.split(/\s+/).map((name) => [name, judge]);

const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/(?:[^/\\]|\\.)*/)`;
const SED_PRINTS = new RegExp(`^(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?[pq](?:; *|$))+$`);
const BRANCH_LISTING = /^(?:-[arvl]+|--(?:all|remotes|verbose|list|show-current|no-color|(?:sort|format)=.*))$/;
/** After one of these, a word is a pattern or a commit, and no name to create. */
const LIST_FILTER = /^(?:-l|--list|--(?:no-)?(?:contains|merged)|--points-at)$/;
const lists: Judge = (args) =>
  args.every(
    (word) =>
      BRANCH_LISTING.test(word) ||
      LIST_FILTER.test(word) ||
      (!word.startsWith("-") && args.some((other) => LIST_FILTER.test(other))),
  );

/** These options write a file, start a program, or show what the sandbox's git leaves out. */
const GIT_REACHES = /^(?:--(?:outp|ext-|text|bina|no-rel|open|contents|show-sig|help)|-[a-zA-Z]*[aO]|-L.*:|:)/;
const GIT: ReadonlyMap<string, Judge> = new Map([
  ...each("status ls-files ls-tree rev-parse rev-list merge-base shortlog check-ignore show-ref", without(/^--help/)),
  ...each("diff log show blame grep", without(GIT_REACHES)),
  ...each("branch tag", lists),
  ["describe", without(/^--(?:help|dirty|broken)/)],
  ["remote", (args) => args[0] === "get-url" || args.every((word) => word === "-v")],
  ["stash", (args) => args.join(" ") === "list"],
]);

/** Programs that respell text, such as `tr` and `base64`, are left out, since a secret is masked only as it is written. */
const PROGRAMS: ReadonlyMap<string, Judge> = new Map([
  ...each(
    "ls cat head wc nl grep egrep fgrep cut diff cmp stat du pwd echo true basename dirname realpath readlink",
    always,
  ),
  ["cd", (args) => args.length === 1 && operandsOf(args).length === 1],
  ["tail", without(/^(?:-[a-zA-Z]*[fF]|--f)/)],
  ["file", without(/^(?:-[a-zA-Z]*C|--comp)/)],
  ["sort", without(/^(?:-[a-zA-Z]*o|--o|--com)/)],
  ["tree", without(/^-[a-zA-Z]*[oR]/)],
  ["uniq", (args) => operandsOf(args).length <= 1],
  ["find", without(/^-(?:exec|ok|delete|fprint|fls)/)],
  ["rg", without(/^--(?:pre(?:=|$)|hostname-bin)/)],
  ["sed", ([flag, script = "", ...files]) => flag === "-n" && SED_PRINTS.test(script) && without(/^-/)(files)],
  ["xargs", (args) => ["grep", "wc", "ls", "cat", "head"].includes(args.find((word) => !/^-[0r]+$/.test(word)) ?? "")],
  ["git", (args) => GIT.get(splitGit(args)[0] ?? "")?.(splitGit(args).slice(1)) ?? false],
]);

/**
 * Whether a line only looks: plain commands such as `ls`, `grep` and `git diff`, alone, in a pipe or in a list.
 * This tells what a line is for. Only the sandbox holds it to that, since git can start programs from its config.
 */
export async function onlyLooks(line: string): Promise<boolean> {
  return isLookingLine(await parseCommandLine(line));
}

export function isLookingLine({ form, commands, hasJob }: CommandLine): boolean {
  const looksAtSomething = commands.some(([program]) => program !== "echo" && program !== "true");
  return form === "plain" && !hasJob && looksAtSomething && commands.every(isLookingCommand);
}

export function isLookingCommand(words: Words): boolean {
  const [program = "", ...args] = asWritten(words);
  // A pattern could spell a secret's name in the history, where the sandbox doesn't hide it.
  const isOdd = program === "git" && words.slice(0, lengthBefore(words, "--")).some((word) => typeof word !== "string");
  return !isOdd && (PROGRAMS.get(program)?.(args) ?? false);
}

/** git's subcommand and its arguments, for a command that runs git. */
export function gitArguments(words: Words): string[] {
  const [program, ...args] = asWritten(words);
  return program === "git" ? splitGit(args) : [];
}

/**
 * Whether the commands name only what `read` would show unasked. The sandbox hides the rest anyway, so this is what
 * turns a puzzling "no such file" into a question. `isBelowTop`: the repository reaches beyond the workspace.
 */
export async function staysInside(
  commands: readonly Words[],
  workspace: string,
  isBelowTop: boolean,
): Promise<boolean> {
  let folder = workspace;
  for (const words of commands) {
    const [subcommand, ...gitArgs] = gitArguments(words);
    // As in `git show HEAD:.env`, whose path starts at the repository's top.
    const inHistory = subcommand === "grep" ? [] : gitArgs.map((word) => word.replace(/^[^:]*:/, ""));
    if (inHistory.some(isSecret)) return false;
    if (isBelowTop && gitArgs.some((word) => /^[^-:][^:\s]*:(?!\.\/(?!.*\.\.))/.test(word))) return false;
    for (const word of words[0] === "echo" ? [] : words.slice(1)) {
      const named = typeof word === "string" ? word.replace(/^--[\w-]+=/, "") : folderOfPattern(word.text);
      const path = await resolvePath(folder, named).catch(() => undefined);
      if (path === undefined || !existsSync(path)) continue;
      const ending = statSync(path).isDirectory() ? "/" : "";
      if (!isInside(workspace, path) || isSecret(path + ending) || isSecret(named + ending)) return false;
      if (words[0] === "cd") folder = path;
    }
  }
  return true;
}

function asWritten(words: Words): string[] {
  return words.map((word) => (typeof word === "string" ? word : word.text));
}

function lengthBefore(words: Words, word: string): number {
  return words.includes(word) ? words.indexOf(word) : words.length;
}

/** Skips the options before the subcommand that change nothing of what it does. */
function splitGit(args: readonly string[]): string[] {
  if (args[0] === "-C") return splitGit(args.slice(2));
  return args[0] === "--no-pager" || args[0] === "-P" ? splitGit(args.slice(1)) : [...args];
}

function folderOfPattern(pattern: string): string {
  return pattern.replace(/['"\\]/g, "").replace(/[^/]*[*?[{].*/s, "");
}
