import { basename } from "node:path";
import type { Word, Words } from "../workspace/command-line.js";
import { optionsOf, type ProgramOptions } from "./program-options.js";

/** `maybe`: only the shell or the program could tell. */
export type PatternFit = "yes" | "maybe" | "no";

interface Option {
  /** With its dashes. A listed option has its first spelling, however it was written. */
  readonly name: string;
  readonly listed: boolean;
  /** A listed option's value, or the text that is attached to another, as in `--name=x` and `-nx`. */
  readonly value?: Word;
  /** The whole word that it is written in, such as `-rf`, up to any `=`. */
  readonly word: string;
  /** How many operands stand before it. */
  readonly place: number;
}

interface Operand {
  readonly text: string;
  /** It may be no operand, but the value of an option before it, or a setting such as `CC=gcc` or `+nightly`. */
  readonly doubtful: boolean;
}

/** A command's arguments, sorted as programs usually sort them. */
interface Arguments {
  readonly options: Option[];
  readonly operands: Operand[];
  /** How many operands stand before the first word that the shell would compute, if there is such a word. */
  unknownAt?: number;
  /** A computed word may become an option. */
  hidesOptions?: boolean;
}

/** Whether the words are the pattern's, one by one. An allowance needs this. */
export function fitInOrder(pattern: string, words: Words): PatternFit {
  const { wanted, open } = splitPattern(pattern);
  return fitWords(wanted, open, words);
}

/** Whether the words do what the pattern says, by any path, and with their options in any place, order or spelling. */
export function fitAnyOrder(pattern: string, [path, ...args]: Words): PatternFit {
  const { wanted, open } = splitPattern(pattern);
  const [wantedPath = "", ...wantedArgs] = wanted;
  if (wanted.length === 0) return "yes";
  if (typeof path !== "string") return "maybe";
  const program = basename(path);
  if (program !== basename(wantedPath)) return "no";
  const inOrder = fitWords(wantedArgs, open, args);
  if (inOrder === "yes" || wantedArgs.length === 0) return inOrder;

  const [rule, line] = [sortArguments(program, wantedArgs), sortArguments(program, args)];
  const operands = rule.operands.filter(({ doubtful }) => !doubtful).map(({ text }) => text);
  const values = [
    ...rule.operands.filter(({ doubtful }) => doubtful).map(({ text }) => text),
    // In a longer word after one dash, what follows a letter may be more options.
    ...rule.options.flatMap(({ name, listed, word, value }) =>
      !listed && word === name && typeof value === "string" ? value : [],
    ),
  ];
  const isExact = line.options.length === rule.options.length && line.operands.length === rule.operands.length;
  return weakest([
    fitOperands(operands, line, open, values),
    ...rule.options.map((option) => fitOption(option, rule, line)),
    ...values.map((value) => fitValue(value, line)),
    open || (isExact && line.unknownAt === undefined) ? "yes" : "maybe",
  ]);
}

function splitPattern(pattern: string): { wanted: string[]; open: boolean } {
  const words = pattern.trim().split(/\s+/);
  const open = words.at(-1) === "*";
  return { wanted: open ? words.slice(0, -1) : words, open };
}

function fitWords(wanted: readonly string[], open: boolean, words: Words): PatternFit {
  for (const [index, word] of words.entries()) {
    if (index === wanted.length && open) return "yes";
    // A computed word may become any number of words.
    if (typeof word !== "string") return "maybe";
    if (word !== wanted[index]) return "no";
  }
  return words.length === wanted.length ? "yes" : "no";
}

function sortArguments(program: string, words: Words): Arguments {
  const sorted: Arguments = { options: [], operands: [] };
  const { options, operands } = sorted;
  let known = optionsOf(program);
  let [ended, mayBeValue] = [false, false];
  for (let at = 0; at < words.length; at++) {
    const word = words[at];
    const follows = mayBeValue;
    mayBeValue = false;
    if (typeof word !== "string") {
      sorted.unknownAt ??= operands.length;
      sorted.hidesOptions ||= !ended && word?.mayBeOption;
    } else if (word === "--" && !ended) ended = !follows;
    else if (ended || !/^-./.test(word)) {
      operands.push({ text: word, doubtful: follows || /^\+|^\w+=/.test(word) });
      // Of the listed programs only git has subcommands, and each has options of its own.
      if (program === "git" && operands.length === 1) known = optionsOf(`git ${word}`);
    } else {
      const found = optionsIn(word, known, operands.length);
      const last = found.pop() as Option;
      const next = words[at + 1];
      const isOneWord = typeof next === "string" || next?.isSingle;
      const takesNext = last.value === undefined && known?.valued.has(last.name) && isOneWord;
      const value = takesNext ? words[++at] : last.value;
      for (const option of [...found, { ...last, value }]) options.push(option);
      mayBeValue = value === undefined && !last.listed;
      // With `-c alias.NAME=…`, any word may stand for any of git's subcommands.
      const mayBeAlias = typeof value === "string" ? /^alias\./i.test(value) : value !== undefined;
      if (program === "git" && last.name === "-c" && operands.length === 0 && mayBeAlias) {
        Object.assign(sorted, { unknownAt: 0, hidesOptions: true });
      }
    }
  }
  return sorted;
}

/** One long option, or each letter after a single dash. */
function optionsIn(text: string, known: ProgramOptions | undefined, place: number): Option[] {
  const [word = "", attached] = text.split(/=(.*)/s);
  const option = (spelling: string, value?: string): Option => {
    const name = known?.names.get(spelling);
    return { name: name ?? spelling, listed: name !== undefined, value, word, place };
  };
  if (word.startsWith("--") || word === "-") return [option(word, attached)];
  const found: Option[] = [];
  for (let at = 1; at < word.length; at++) {
    const letter = option(`-${word[at]}`, at + 1 < word.length ? text.slice(at + 1) : attached);
    if (known?.valued.has(letter.name)) return [...found, letter];
    found.push(letter.listed ? { ...letter, value: undefined } : letter);
  }
  return found;
}

/** The pattern's operands must be the line's first. Where a doubtful one decides that, the fit is `maybe`. */
function fitOperands(wanted: readonly string[], line: Arguments, open: boolean, values: readonly string[]): PatternFit {
  let [matched, sure] = [0, true];
  for (const [index, { text, doubtful }] of line.operands.entries()) {
    if (matched === wanted.length && open) break;
    if (index === line.unknownAt) return "maybe";
    if (text === wanted[matched]) matched++;
    else if (values.includes(text)) continue;
    else if (!doubtful) return "no";
    if (doubtful) sure = false;
  }
  if (matched < wanted.length) return line.unknownAt === undefined ? "no" : "maybe";
  return sure ? "yes" : "maybe";
}

function fitOption(wanted: Option, rule: Arguments, line: Arguments): PatternFit {
  const fits = line.options.map((given): PatternFit => {
    if (given.name !== wanted.name) return maySpell(given, wanted) ? "maybe" : "no";
    if (given.listed && (wanted.value === undefined || wanted.value === given.value)) return "yes";
    if (given.listed) return typeof given.value === "string" ? "no" : "maybe";
    // After an operand of the line's own, an option may be meant for another program, as in `node script.js -e`.
    if (given.place > rule.operands.length) return "maybe";
    return given.word === wanted.word || isMadeOf(given.word, rule) ? "yes" : "maybe";
  });
  if (fits.includes("yes")) return "yes";
  // The letters of `-XPOST` may be an option and its value, which the line may give apart.
  const isValueApart =
    !wanted.listed &&
    !wanted.name.startsWith("--") &&
    wanted.name !== wanted.word.slice(0, 2) &&
    appears(wanted.word.slice(2), line);
  return fits.includes("maybe") || line.hidesOptions || isValueApart ? "maybe" : "no";
}

/** Programs take the start of a long option for the whole, and only they know which letter stands for which. */
function maySpell(given: Option, wanted: Option): boolean {
  if (given.listed) return false;
  const [isLong, wantsLong] = [given.name.startsWith("--"), wanted.name.startsWith("--")];
  if (isLong && wantsLong) return wanted.name.startsWith(given.name);
  return !wanted.listed && isLong !== wantsLong;
}

/** Whether each letter of a word such as `-fr` is an option of the rule, so that it is no name such as `-name`. */
function isMadeOf(word: string, rule: Arguments): boolean {
  if (word.length > rule.options.length + 1) return false;
  return [...word.slice(1)].every((letter) => rule.options.some(({ name }) => name === `-${letter}`));
}

/** A word that follows an option in the pattern may be its value or an operand, so it may stand anywhere. */
function fitValue(value: string, line: Arguments): PatternFit {
  return appears(value, line) || line.unknownAt !== undefined ? "maybe" : "no";
}

function appears(value: string, { options, operands }: Arguments): boolean {
  return operands.some(({ text }) => text === value) || options.some((option) => option.value === value);
}

function weakest(fits: readonly PatternFit[]): PatternFit {
  return fits.includes("no") ? "no" : fits.includes("maybe") ? "maybe" : "yes";
}
