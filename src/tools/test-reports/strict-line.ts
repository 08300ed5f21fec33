import { basename } from "node:path";
import type { Node, Parser } from "web-tree-sitter";
import { quoted } from "../../workspace/process/quote.js";
import { MAX_PRINTED_CHARS } from "../../workspace/process/running-command.js";
import { loadParser } from "../../workspace/tree-sitter.js";
import { pythonReporterVariables } from "./python-reporter.js";

/** Where a strict line sends what it piped, and where reporters write. Scripts seldom use descriptors this high. */
export const PIPED_DESCRIPTOR = 20;
export const REPORT_DESCRIPTOR = 21;

/** How long a helper in the background has to fail, in tenths of a second, once the rest of the line has ended. */
const GRACE_TENTHS = 20;
const KILLED_BY_SIGPIPE = 141;

/**
 * A reader that closes early would kill a test run before its verdict, so a relay before each reader takes all that the
 * writer has. Only a writer that has no end is then killed by SIGPIPE, which is no failure. `tee` writes its stdout first.
 */
const PIPES = `
curb_copy() { command -p tee /dev/fd/3 3>&1 >&4 || command -p head -c ${MAX_PRINTED_CHARS} >&4 || :; } 2>/dev/null
curb_relay() { if [ $1 = first ]; then curb_copy 4>&${PIPED_DESCRIPTOR}; else curb_copy 4>/dev/null; fi; }
curb_reader() { curb_relay $1 | "\${@:2}"; }
curb_writer() { "$@"; set -- $?; [ "$1" = ${KILLED_BY_SIGPIPE} ] || return "$1"; }`;

/** bash's own `wait` returns 0 whatever the jobs did, and forgets how they ended. */
const JOBS = `
curb_works= curb_helpers= curb_failed=0 curb_level=$BASH_SUBSHELL
curb_enter() { [ $curb_level = $BASH_SUBSHELL ] || { curb_works= curb_helpers= curb_failed=0 curb_level=$BASH_SUBSHELL; trap 'curb_finish $?' EXIT; }; }
curb_work() { curb_enter; curb_works="$curb_works $!"; }
curb_helper() { curb_enter; curb_helpers="$curb_helpers $!"; }
curb_await() { local IFS=' ' pid; for pid in $1; do builtin wait $pid 2>/dev/null || { set -- $?; [ $1 = 127 ] && [ $curb_level != $BASH_SUBSHELL ] || curb_failed=$1; }; done; }
wait() { [ $# = 0 ] && { curb_await "$curb_works $curb_helpers"; curb_works= curb_helpers=; }; builtin wait "$@"; }
curb_finish() {
  set +euvx; local IFS=' ' pid tenths=${GRACE_TENTHS}
  curb_await "$curb_works"
  for pid in $curb_helpers; do
    while [ $1 = 0 ] && kill -0 $pid 2>/dev/null && [ $((tenths--)) -gt 0 ]; do sleep 0.1; done
    kill -0 $pid 2>/dev/null || curb_await $pid
  done
  curb_works= curb_helpers=
  [ $1 = 0 ] && exit $curb_failed; exit $1
}
trap 'curb_finish $?' EXIT`;

/** Commands that check nothing, so that a job before them is the line's work and no helper. */
const IDLE = new Set([":", "true", "echo", "printf", "sleep", "exit", "disown", "wait"]);
const KILLERS = new Set(["kill", "pkill", "killall"]);
/** A word that starts a test run, such as `pytest`, `npm test`, `node --test` or `./run_tests.sh`. */
const RUNS_TESTS = /^(?:pytest|unittest|jest|vitest|mocha|tox|test_\w+\.py|tests?:.+|(?:.*[-_.])?tests?(?:\.\w+)?)$/;
const PYTHON = /^(?:py\.?test|unittest|python[\d.]*)$/;
const ENDLESS = /^(?:yes\b|tail\b.*\s(?:-\w*[fF]\b|--follow))/;
const LAX = /\bset\s+\+[a-z]*o\s+pipefail\b/;

/** Parsing blocks the event loop. */
const MAX_LINE_CHARS = 10_000;

let bash: Promise<Parser> | undefined;

interface Insertion {
  readonly at: number;
  readonly text: string;
}

/** A script that runs the line so that no part of a pipeline and no job can hide a failure. */
export async function strictScript(line: string, only?: readonly string[]): Promise<string> {
  let [marked, from] = ["", 0];
  for (const { at, text } of (await insertionsFor(line)).sort((a, b) => a.at - b.at)) {
    [marked, from] = [marked + line.slice(from, at) + text, at];
  }
  const python = `curb_python() { ${pythonReporterVariables(REPORT_DESCRIPTOR, only)} "$@"; }`;
  // The line may replace the trap with its own. Without bash, only pipefail can be had.
  const strict = `${PIPES}\n${python}${JOBS}\neval " $curb_marked"\ncurb_finish $?`;
  const lines = `curb_line=${quoted(line)} curb_marked=${quoted(marked + line.slice(from))}`;
  return `( ${lines}; set -o pipefail; if [ -n "$BASH_VERSION" ]; then eval ${quoted(strict)}; else eval " $curb_line"; fi )`;
}

/** None for a line that the grammar can't read, which then gets only pipefail. */
async function insertionsFor(line: string): Promise<Insertion[]> {
  bash ??= loadParser("bash");
  const tree = line.length > MAX_LINE_CHARS ? null : (await bash).parse(line);
  try {
    if (!tree || tree.rootNode.hasError) return [];
    const root = tree.rootNode;
    return [...(LAX.test(line) ? [] : relays(root)), ...reporters(root), ...jobMarks(root)];
  } finally {
    tree?.delete();
  }
}

function relays(root: Node): Insertion[] {
  const pipes = root.descendantsOfType(["|", "|&"]).filter(({ parent }) => parent?.type === "pipeline");
  const readers = pipes.map((pipe) => stageAt(nextStatement(pipe), "first"));
  return pipes.flatMap((pipe, at): Insertion[] => {
    const [writer, reader] = [stageAt(pipe.previousNamedSibling, "last"), readers[at]];
    const forgiven = writer?.type === "command" ? prefixed(writer, "curb_writer") : [];
    if (!reader || ENDLESS.test(writer?.text ?? "")) return forgiven;
    // Only what the first command writes is a runner's whole output.
    const place = writer && readers.some((other) => other?.equals(writer)) ? "later" : "first";
    if (reader.type === "command") return [...forgiven, ...prefixed(reader, `curb_reader ${place}`)];
    return [
      ...forgiven,
      { at: reader.startIndex, text: `{ curb_relay ${place} | ` },
      { at: reader.endIndex, text: "; }" },
    ];
  });
}

function nextStatement(pipe: Node): Node | null {
  let next = pipe.nextNamedSibling;
  while (next?.type === "comment") next = next.nextNamedSibling;
  return next;
}

/** The grammar may hang a whole list or pipeline on one side of a pipe, where only its nearest command belongs. */
function stageAt(node: Node | null, side: "first" | "last"): Node | undefined {
  if (node?.type === "redirected_statement") return stageAt(node.childForFieldName("body"), side);
  if (!node || !["list", "pipeline", "negated_command"].includes(node.type)) return node ?? undefined;
  return stageAt(side === "first" ? node.firstNamedChild : node.lastNamedChild, side);
}

/** The wrapper goes after the command's assignments. The grammar takes the keyword `time` for a command's name. */
function prefixed(command: Node, wrapper: string): Insertion[] {
  const first = command.childForFieldName("name");
  const name =
    first?.text === "time" ? command.childrenForFieldName("argument").find(({ text }) => text !== "-p") : first;
  return name && !/^(?:\w+=|[({!])/.test(name.text) ? [{ at: name.startIndex, text: `${wrapper} ` }] : [];
}

function wordsOf(command: Node): string[] {
  const words = [...command.childrenForFieldName("name"), ...command.childrenForFieldName("argument")];
  return words.map(({ text }) => basename(text));
}

/** Only a command that names Python gets the reporter: a script or a Makefile may set PYTHONPATH only if it is unset. */
function reporters(root: Node): Insertion[] {
  const startsPython = (words: string[]): boolean =>
    words.some((word) => PYTHON.test(word)) && !["make", "npm", "sh", "bash"].includes(words[0] as string);
  return root
    .descendantsOfType("command")
    .flatMap((command) => (startsPython(wordsOf(command)) ? prefixed(command, "curb_python") : []));
}

/**
 * A job is the line's work, and is waited for, if it runs tests or if nothing after it checks anything. Any other is a
 * helper, such as a server, which counts only if it has failed by the end and the line doesn't kill it.
 */
function jobMarks(root: Node): Insertion[] {
  const commands = root.descendantsOfType("command").map((node) => ({ node, words: wordsOf(node) }));
  const kills = commands.some(({ words: [name = "", ...args] }) =>
    name === "trap" ? args.some((arg) => arg.includes("kill")) : KILLERS.has(name),
  );
  return root.descendantsOfType("&").flatMap((mark): Insertion[] => {
    const job = mark.previousNamedSibling;
    if (!job || mark.parent?.type.endsWith("_expression")) return [];
    const own = commands.filter(({ node }) => node.startIndex >= job.startIndex && node.endIndex <= job.endIndex);
    const later = commands.filter(({ node }) => node.startIndex > mark.startIndex);
    const runsTests = own.some(({ words }) => words.some((word) => RUNS_TESTS.test(word)));
    if (runsTests || later.every(({ words }) => IDLE.has(words[0] ?? ""))) {
      return [{ at: mark.endIndex, text: " curb_work; " }];
    }
    return kills ? [] : [{ at: mark.endIndex, text: " curb_helper; " }];
  });
}
