import type { Node, Parser } from "web-tree-sitter";
import { loadParser } from "./tree-sitter.js";

/** What can be told of a word that the shell would compute. */
interface ComputedWord {
  /** As it is written. */
  readonly text: string;
  /** It stays one word, as `"$name"` does. */
  readonly isSingle: boolean;
  /** It may become a word that starts with a dash, which `build/*.o` can't. */
  readonly mayBeOption: boolean;
}

export type Word = string | ComputedWord;

/** A program's name and arguments, without their quotes. */
export type Words = readonly Word[];

export interface CommandLine {
  /** Every command in the line, in the order written, however deep it lies. */
  readonly commands: readonly Words[];
  /**
   * `plain`: nothing but those commands, joined by `;`, `&`, `&&`, `||`, `|` or line breaks. A command may end
   * in redirections that touch no file, such as `2>&1` and `>/dev/null`.
   * `complex`: there is more, such as another redirection, an assignment, a substitution or a loop.
   * `unparsed`: some commands may be missing.
   */
  readonly form: "plain" | "complex" | "unparsed";
  /** An `&` sends a command to the background. */
  readonly hasJob?: boolean;
}

const MAX_CHARS = 100_000;
/** Parsing blocks the event loop, and error recovery can crawl. */
const MAX_PARSE_MS = 1000;
const UNPARSED: CommandLine = { commands: [], form: "unparsed" };

/** A bare character, an escaped one, or quoted text with no expansion in it. The `$` of `"end$"` starts none. */
const PIECE = /([^\s'"\\$`;&|<>()])|\\([^\n])|'([^']*)'|"((?:[^"\\$`]|\\[^\n]|\$(?=["|)]))*)"/gy;
const FILE_PATTERN = /[*?[{]/;
/** bash joins the halves of a word that a line break splits, and the grammar does not. */
const CONTINUED_WORD = /\S\\\n\S/;
const BETWEEN_COMMANDS = /^[ \t]*(?:;|&&?|\|\|?|\n)[ \t\n]*$/;
const HARMLESS_REDIRECTS = /^(?:[ \t]+(?:[12]?>&[12]|(?:[12&]?>>?|<)[ \t]*\/dev\/null)(?![^ \t\n;&|]))+/;

let bash: Promise<Parser> | undefined;

export async function parseCommandLine(line: string): Promise<CommandLine> {
  if (line.length > MAX_CHARS) return UNPARSED;
  bash ??= loadParser("bash");
  const parser = await bash;
  const deadline = performance.now() + MAX_PARSE_MS;
  const tree = parser.parse(line, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) {
    // Otherwise the next line would resume this one's parse.
    parser.reset();
    return UNPARSED;
  }
  try {
    const nodes = tree.rootNode.descendantsOfType("command");
    const commands = nodes.map((command) =>
      wordNodes(command).map((word) => valueOfWord(word.text) ?? describeComputed(word)),
    );
    if (tree.rootNode.hasError || CONTINUED_WORD.test(line)) return { commands, form: "unparsed" };
    const hasJob = tree.rootNode.descendantsOfType("&").length > 0 || undefined;
    return { commands, form: isPlain(line, nodes) ? "plain" : "complex", hasJob };
  } finally {
    tree.delete();
  }
}

function wordNodes(command: Node): Node[] {
  // The grammar hangs the words that follow a redirection on it, as in `git >log push`. It hangs the redirection
  // on the whole list or pipeline that the command ends.
  let last = command;
  while (last.parent && last.parent.type !== "redirected_statement" && last.parent.endIndex === command.endIndex) {
    last = last.parent;
  }
  const strays = (last.parent?.type === "redirected_statement" ? last.parent : command)
    .childrenForFieldName("redirect")
    .flatMap((redirect) => [
      ...redirect.childrenForFieldName("destination").slice(1),
      ...redirect.childrenForFieldName("argument"),
    ]);
  return [...command.childrenForFieldName("name"), ...command.childrenForFieldName("argument"), ...strays];
}

/** Undefined for a word that holds an expansion. */
function piecesOf(word: string): RegExpExecArray[] | undefined {
  const pieces = [...word.matchAll(PIECE)];
  const length = pieces.reduce((sum, [text]) => sum + text.length, 0);
  return length === word.length && length > 0 && !word.startsWith("#") ? pieces : undefined;
}

function valueOfWord(word: string): string | undefined {
  const pieces = piecesOf(word);
  if (!pieces || (word !== "[" && pieces.some(([, bare]) => bare && FILE_PATTERN.test(bare)))) return undefined;
  return pieces
    .map(([, bare, escaped, single, double]) => bare ?? escaped ?? single ?? double?.replace(/\\(["\\$`])/g, "$1"))
    .join("");
}

function describeComputed({ type, text }: Node): ComputedWord {
  // Even in quotes, `$@` and `${list[@]}` become several words.
  const isSingle = type === "string" && !(text.includes("$@") || (text.includes("${") && text.includes("@")));
  const keepsStart = isSingle || piecesOf(text) !== undefined;
  return { text, isSingle, mayBeOption: !(keepsStart && /^"?[\w./~]/.test(text)) };
}

/** The grammar and bash differ on odd blanks and escapes, so every character of the line has to be accounted for. */
function isPlain(line: string, commands: readonly Node[]): boolean {
  let end = 0;
  for (const command of commands) {
    for (const [index, word] of wordNodes(command).entries()) {
      const gap = index > 0 ? /^[ \t]+$/ : end > 0 ? BETWEEN_COMMANDS : /^[ \t\n]*$/;
      if (!gap.test(line.slice(end, word.startIndex)) || !piecesOf(word.text)) return false;
      end = word.endIndex;
    }
    end += HARMLESS_REDIRECTS.exec(line.slice(end))?.[0].length ?? 0;
  }
  return end > 0 && /^[ \t\n]*(?:[;&][ \t\n]*)?$/.test(line.slice(end));
}
