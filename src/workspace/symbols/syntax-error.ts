import { execFile } from "node:child_process";
import { basename, extname } from "node:path";
import type { ParserPlugin } from "@babel/parser";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { clip, countNewlines } from "../../core/text.js";
import type { Place } from "../place.js";
import { environmentOutside } from "../process/trusted-path.js";
import { languageOf } from "./languages.js";
import { readTree } from "./parse.js";

export interface SyntaxProblem {
  readonly errorLine?: number;
  /** In the parser's own words. */
  readonly reason?: string;
}

/** Undefined from a parser that is not at hand, or can't tell. */
type Parse = (name: string, text: string, place?: Place) => Promise<SyntaxProblem | "valid" | undefined>;

const COMPILER_TIMEOUT_MS = 5000;
const MAX_REASON_CHARS = 120;
/** JSON files that their own tools read with comments and trailing commas. */
const COMMENTED_JSON =
  /(?:^|\/)(?:[jt]sconfig[^/]*|\.[^/]+|deno|turbo|devcontainer|api-extractor|typedoc|tslint|\.(?:vscode|devcontainer|zed)\/[^/]+)\.json$|\.jsonc$/;
const PYTHON_COMPILE = `import sys
try: compile(sys.stdin.buffer.read().decode("utf-8-sig"), "", "exec", dont_inherit=True)
except SyntaxError as error: sys.exit("<stdin>:%s: %s (Python %d.%d)" % (error.lineno, error.msg, *sys.version_info[:2]))`;
/** A project may use a newer Python than the one on the path. */
const NEWER_PYTHON = /^\s*(?:match .*:|type \w.*=|(?:async def|def|class) \w+\[|except\s*\*|except [\w.]+,)|\bt["']/;

const byTreeSitter: Parse = async (name, text) => {
  const language = languageOf(name);
  return (
    language &&
    readTree(text, language, (_, root) => {
      let node = root;
      for (let next: typeof root | undefined = root; next; next = node.children.find((child) => child.hasError))
        node = next;
      return root.hasError ? { errorLine: node.startPosition.row + 1 } : "valid";
    })
  );
};

const byPythonItself = byCompiler(
  "python3",
  ["-I", "-S", "-W", "ignore", "-c", PYTHON_COMPILE],
  /^<stdin>:(?<line>\d+): (?<reason>.*)/m,
);

const byPython: Parse = async (name, text, place) => {
  const found = await byPythonItself(name, text, place);
  return typeof found === "object" && NEWER_PYTHON.test(text.split("\n")[(found.errorLine ?? 0) - 1] ?? "")
    ? undefined
    : found;
};

const byBabel: Parse = async (name, text) => {
  const babel = await import("@babel/parser");
  const language: ParserPlugin[] = /\.[cm]?tsx?$/.test(name)
    ? [["typescript", { dts: /\.d\.[^/]*ts$/.test(name) }]]
    : text.includes("@flow")
      ? ["flow"]
      : [];
  const shared: ParserPlugin[] = [
    ...language,
    ...(languageOf(name)?.hasJsx ? (["jsx"] as const) : []),
    "decoratorAutoAccessors",
    "deprecatedImportAssert",
  ];
  const lenient = {
    allowReturnOutsideFunction: true,
    allowUndeclaredExports: true,
    allowNewTargetOutsideFunction: true,
  };
  let problem: SyntaxProblem | undefined;
  // No one setting takes both kinds of decorator.
  for (const decorators of ["decorators-legacy", "decorators"] as const) {
    try {
      babel.parse(text, { ...lenient, sourceType: "unambiguous", plugins: [...shared, decorators] });
      return "valid";
    } catch (error) {
      const { loc, message, missingPlugin } = error as SyntaxError & {
        loc?: { line: number };
        missingPlugin?: unknown;
      };
      if (loc)
        problem ??= {
          errorLine: loc.line,
          reason: missingPlugin ? undefined : message.replace(/\.? \(\d+:\d+\)$/, ""),
        };
    }
  }
  return problem;
};

/** From the strictest to the most lenient. */
const PARSERS: Readonly<Record<string, readonly Parse[]>> = {
  python: [byPython, byTreeSitter],
  javascript: [byBabel, byTreeSitter],
  typescript: [byBabel, byTreeSitter],
  tsx: [byBabel, byTreeSitter],
  go: [byCompiler("gofmt", [], /^<standard input>:(?<line>\d+):\d+: (?<reason>.*)/m), byTreeSitter],
  rust: [
    byCompiler("rustfmt", ["--edition", "2021"], /^error.*?: (?<reason>.*)\n\s*--> <stdin>:(?<line>\d+)/m),
    byTreeSitter,
  ],
};

/**
 * The syntax error that a change brings into a file. The strictest parser that took the old text judges the new one,
 * so a file in a dialect that curb doesn't know gets no remark. Compilers run only if there is a `place`.
 */
export async function newSyntaxError(
  name: string,
  before: string | undefined,
  after: string,
  place?: Place,
): Promise<SyntaxProblem | undefined> {
  for (const parser of parsersFor(name)) {
    const now = await parser(name, after, place);
    if (now === "valid") return undefined;
    if (now && (!before || (await parser(name, before, place)) === "valid")) return now;
  }
  return undefined;
}

function parsersFor(name: string): readonly Parse[] {
  if (COMMENTED_JSON.test(name)) return [byJson(true)];
  if (extname(name) === ".ipynb" || basename(name) === "package.json") return [byJson(false)];
  if (extname(name) === ".json") return [byJson(false), byJson(true)];
  return PARSERS[languageOf(name)?.grammar ?? ""] ?? [byTreeSitter];
}

function byJson(takesComments: boolean): Parse {
  return async (_name, text) => {
    const errors: ParseError[] = [];
    try {
      parse(text.replace(/^\ufeff/, " "), errors, {
        disallowComments: !takesComments,
        allowTrailingComma: takesComments,
        allowEmptyContent: takesComments,
      });
    } catch {
      // It is nested too deeply for the parser's stack.
      return undefined;
    }
    const [first] = errors;
    return first
      ? { errorLine: countNewlines(text, 0, first.offset) + 1, reason: `${printParseErrorCode(first.error)} in JSON` }
      : "valid";
  };
}

/** The program only parses what it is sent. It comes from outside the workspace, and reads no settings there. */
function byCompiler(program: string, args: readonly string[], complaint: RegExp): Parse {
  return async (_name, text, place) =>
    place &&
    new Promise((resolve) => {
      const env = {
        ...environmentOutside([place.workspace], place.env),
        RUSTUP_AUTO_INSTALL: "0",
        CARGO_TERM_COLOR: "never",
      };
      const options = { cwd: "/", env, signal: place.signal, timeout: COMPILER_TIMEOUT_MS, maxBuffer: Infinity };
      const child = execFile(program, args, options, (error, _output, errors) => {
        const { line, reason = "" } = complaint.exec(errors)?.groups ?? {};
        resolve(
          error
            ? line === undefined
              ? undefined
              : { errorLine: Number(line), reason: clip(reason, MAX_REASON_CHARS) }
            : "valid",
        );
      });
      // A program that ends early closes the pipe, and its exit says why.
      child.stdin?.on("error", () => {}).end(text);
    });
}
