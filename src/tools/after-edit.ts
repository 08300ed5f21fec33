import { relative } from "node:path";
import type { ToolCall } from "../core/calls.js";
import { ToolError } from "../core/errors.js";
import { clip, counted, fitLines, listed, oneLine, withoutTimings } from "../core/text.js";
import type { LoggedChange } from "../workspace/checkpoints/checkpoint.js";
import { parseCommandLine, type Words } from "../workspace/command-line.js";
import { isInside } from "../workspace/files/paths.js";
import { ignoreTest } from "../workspace/snapshots/ignored.js";
import { sameContent } from "../workspace/snapshots/version.js";
import type { Workspace } from "../workspace/workspace.js";
import { describeFailure } from "./failure.js";
import { gitArguments, isLookingCommand } from "./guard/looking.js";
import type { Tool, ToolContext } from "./tool.js";

export interface AfterEditEntry {
  /** A glob, from the workspace. One without a slash fits a file's name in any folder. */
  readonly files: string;
  readonly command: string;
  /** In seconds. */
  readonly timeout?: number;
}

export interface AfterEditOptions {
  readonly entries: readonly AfterEditEntry[];
  /** Runs the commands, in the sandbox where there is one. */
  readonly shell: Tool;
}

const DEFAULT_TIMEOUT_SECONDS = 60;
/** Linux takes 128 KB in one variable. */
const MAX_LIST_BYTES = 100_000;
const MAX_READ_CHARS = 1_000_000;
const MAX_SHOWN_LINES = 60;
const MAX_COLUMNS = 400;
/** A line or column, as compilers and linters write one. An edit further up changes it, and not the complaint. */
const POSITION = /(?<=[:(,]|\bline )\d+|^\s*\d+(?=:| *\|)/g;

/** Runs the user's formatters and checkers on what a step changed, for one conversation. */
export class AfterEdit {
  /** For each entry that failed when it last ran, the lines that the model has seen. */
  readonly #shown = new Map<AfterEditEntry, string[]>();

  constructor(
    private readonly options: AfterEditOptions,
    private readonly workspace: Workspace,
  ) {}

  /** For when the model has lost its earlier messages. */
  forget(): void {
    this.#shown.clear();
  }

  /** For a step that began at a mark and made these calls. Returns what to tell the model, a paragraph for each matter. */
  async run(since: number, calls: readonly ToolCall[], context: ToolContext): Promise<string[]> {
    const { workspace, options } = this;
    const changed = this.#names(await this.#edits(since, calls));
    const told: string[] = [];
    for (const entry of changed.length > 0 ? options.entries : []) {
      const { default: picomatch } = await import("picomatch");
      const fits = picomatch(entry.files, { dot: true, basename: !entry.files.includes("/") });
      const names = changed.filter((name) => fits(name));
      if (names.length === 0 || context.signal.aborted) continue;
      const { mark } = workspace;
      const { result: failure } = await workspace.watch("command", () => this.#failureOf(entry, names, context));
      const rewritten = this.#names(workspace.changesSince(mark)).filter((name) => changed.includes(name));
      const label = `\`${entry.command}\``;
      if (rewritten.length > 0)
        told.push(`${label} changed ${listed(rewritten.map(oneLine))}. Read that again before you edit it.`);
      if (failure === undefined && this.#shown.delete(entry)) told.push(`${label} passes now.`);
      if (failure !== undefined && !context.signal.aborted) told.push(this.#describe(entry, label, failure, context));
    }
    return told;
  }

  /** What git puts in place and what a build writes are no edits, and a formatter must leave them alone. */
  async #edits(since: number, calls: readonly ToolCall[]): Promise<LoggedChange[]> {
    const changes = this.workspace.changesSince(since);
    if (changes.every(({ by }) => by === "tool")) return changes;
    const lines = await Promise.all(calls.map(({ args }) => parseCommandLine(String(args.command ?? ""))));
    const ranGit = lines.some(({ commands }) => commands.some(movesFiles));
    const isIgnored = ignoreTest(this.workspace.root);
    const edits: LoggedChange[] = [];
    for (const change of changes)
      if (change.by === "tool" || !(ranGit || (await isIgnored(change.path)))) edits.push(change);
    return edits;
  }

  /** The files that exist with new content. A name with a line break can't stand in the list. */
  #names(changes: readonly LoggedChange[]): string[] {
    const { root } = this.workspace;
    return changes
      .filter(
        ({ path, before, after }) => after?.kind === "file" && !sameContent(before, after) && isInside(root, path),
      )
      .map(({ path }) => relative(root, path))
      .filter((name) => !name.includes("\n"));
  }

  /** The output of a run that fails, whose last line says how it ended. */
  async #failureOf(
    { command, timeout = DEFAULT_TIMEOUT_SECONDS }: AfterEditEntry,
    names: readonly string[],
    context: ToolContext,
  ): Promise<string | undefined> {
    // A name must not pass for an option.
    const list = names.map((name) => (name.startsWith("-") ? `./${name}` : name)).join("\n");
    if (Buffer.byteLength(list) > MAX_LIST_BYTES)
      return `[Not run, since ${counted(names.length, "file")} are too many to list.]`;
    const env = { ...context.env, CURB_FILES: list };
    // As in a check, no part of a pipeline hides a failure, and no job is left behind.
    const whole = {
      ...context,
      env,
      maxOutputChars: MAX_READ_CHARS,
      outputDir: undefined,
      sqz: false,
      check: { onReport() {} },
    };
    try {
      await this.options.shell.run({ command, timeout }, whole);
      return undefined;
    } catch (error) {
      return error instanceof ToolError ? error.message : `[${describeFailure(error)}]`;
    }
  }

  #describe(entry: AfterEditEntry, label: string, output: string, { maxOutputChars, secrets }: ToolContext): string {
    const lines = secrets
      .mask(output)
      .split("\n")
      .filter((line) => line.trim() !== "");
    const ending = lines.pop() ?? "";
    const seen = this.#shown.get(entry) ?? [];
    const fresh = without(
      without(lines, seen, (line) => line),
      without(seen, lines, (line) => line),
      unplaced,
    );
    const shown = fitLines(
      fresh.map((line) => clip(line, MAX_COLUMNS)),
      MAX_SHOWN_LINES,
      maxOutputChars / 2,
    );
    this.#shown.set(entry, [...seen, ...fresh.slice(0, shown.length)]);
    const [old, more] = [lines.length - fresh.length, fresh.length - shown.length];
    return [
      `After your change, ${label} fails:`,
      ...shown,
      ...(old > 0 ? [`[And ${counted(old, "line")} that you were shown before.]`] : []),
      ...(more > 0 ? [`[And ${more} more. Run it to see all.]`] : []),
      ending,
    ].join("\n");
  }
}

function movesFiles(words: Words): boolean {
  return words[0] === "git" && gitArguments(words)[0] !== "add" && !isLookingCommand(words);
}

function unplaced(line: string): string {
  return withoutTimings(line).replace(POSITION, "0");
}

/** Each of `others` takes out one line that has its key, so a complaint that now comes twice is shown once more. */
function without(lines: readonly string[], others: readonly string[], keyOf: (line: string) => string): string[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return lines.filter((line) => {
    const left = counts.get(keyOf(line)) ?? 0;
    counts.set(keyOf(line), left - 1);
    return left <= 0;
  });
}
