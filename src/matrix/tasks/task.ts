import { createHash } from "node:crypto";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export type Item = { readonly path: string } & (
  | { readonly kind: "folder" }
  /** Whatever has this path is deleted. */
  | { readonly kind: "absent" }
  | { readonly kind: "link"; readonly content: string }
  | { readonly kind: "file"; readonly content: Buffer; readonly executable: boolean }
);

/** A project's files, by their paths in it. */
export type Files = ReadonlyMap<string, Item>;

/** How a task of a public set or of a commit is tested. Commands are lists of words, and run in the workspace. */
export interface Trial {
  /** The files to change, unless finding them is part of the task. */
  readonly sources?: readonly string[];
  /** The test that the model can see and run. */
  readonly test?: readonly string[];
  /** Runs once the items under `judge/` lie over the workspace, and ends by printing `JUDGED` if all is well. */
  readonly judge: readonly string[];
  /** The judge follows `JUDGED` with a JSON list of the tests that passed. */
  readonly listsTests?: boolean;
  /** Those that passed with the answer. The task's proof finds them. */
  readonly mustPass?: readonly string[];
  /** Where the judging tests are hidden, a command that runs their neighbours. No harness is told of it. */
  readonly olderTests?: readonly string[];
  readonly cpuSeconds: number;
  /** 1 by default. */
  readonly memoryGb?: number;
  /** The places that hold the answer, which curb's tools and its sandbox keep from the model. */
  readonly hidden?: readonly string[];
  /** The variables that its tests get although they hold credentials. */
  readonly variables?: readonly string[];
  /** Makes the task a repository, and gives a fresh workspace its dependencies. */
  install?(workspace: string, signal: AbortSignal): Promise<void>;
}

/** Exit 0 alone proves nothing, since the code under test can exit. */
export const JUDGED = "All judging tests ran.";

/** Held in memory from before the first cell, where no command of the model's can read or change it. */
export interface BenchTask {
  readonly name: string;
  readonly folder: string;
  readonly prompt: string;
  readonly digest: string;
  readonly items: readonly Item[];
  /** Without one, the task's `check.mjs` judges. */
  readonly trial?: Trial;
}

/** What a task of a set can be chosen by. */
export interface Numbered {
  /** Its number in the set. */
  readonly id?: number;
  /** The places that its bug changes. */
  readonly hunks?: number;
}

/** A task of a public set or of a commit, until it is proved. */
export interface Exercise extends Numbered, Pick<BenchTask, "name" | "folder" | "items"> {
  readonly trial: Trial;
  /** Whether a draw takes it. By default one does if the visible test fails. */
  readonly drawable?: boolean;
  /** The task says too little without one. */
  readonly needsFailingTest?: boolean;
  /** Where one task's slow tests mean that all are slow, the run stops at once with this advice. */
  readonly adviceIfSlow?: string;
  /** `failingTest` is the test's command line, if the test does fail. */
  promptFor(failingTest: string | undefined): string;
  /** Takes the tests that show the answer out of the workspace. The lists are of how the judging tests do at the start. */
  hideTests?(
    failing: readonly string[],
    passing: readonly string[],
  ): Promise<Pick<BenchTask, "items"> & Pick<Trial, "olderTests">>;
}

export interface BuildHooks {
  readonly signal: AbortSignal;
  /** Tells the user of a step that takes a while. */
  readonly say: (message: string) => void;
}

/** An exercise in a repository. It takes downloads or much memory, so it is built only once it is chosen. */
export interface Recipe extends Numbered, Pick<BenchTask, "name" | "folder"> {
  build(hooks: BuildHooks): Promise<Exercise>;
}

export type UnprovedTask = BenchTask | Exercise | Recipe;

/** Why one task can't be used, while others may be. */
export class TaskFlaw extends Error {
  override name = "TaskFlaw";
}

export interface TaskVerdict {
  readonly solved: boolean;
  readonly reason: string;
  /** Of the test that the prompt quotes, as the set has it. */
  readonly testPassed?: boolean;
}

type Part = "" | "files/" | "solution/" | "judge/";

export function itemsOf(part: Part, files: Readonly<Record<string, string | Buffer>>): Item[] {
  return Object.entries(files).map(([path, content]) => ({
    path: part + path,
    kind: "file",
    content: Buffer.from(content),
    executable: false,
  }));
}

export function under(part: Part, items: Iterable<Item>): Item[] {
  return Array.from(items, (item) => ({ ...item, path: part + item.path }));
}

/** Empty for anything but a file. */
export function itemText(item: Item | undefined): string {
  return item?.kind === "file" ? item.content.toString() : "";
}

/** Where a repository's Python environment lies. Outside the workspace, no search or snapshot has to wade through it. */
export function environmentOf(workspace: string): string {
  return join(dirname(workspace), "env");
}

export function digestOfItems(items: readonly Item[]): string {
  const digest = createHash("sha256");
  for (const item of items) digest.update(`\0${item.path}\0`).update("content" in item ? item.content : "");
  return digest.digest("hex").slice(0, 16);
}

/** Writes the task's items under `part` into `target`, in place of what has their names. */
export async function writeOut({ items }: Pick<BenchTask, "items">, part: Part, target: string): Promise<void> {
  await mkdir(target, { recursive: true });
  const chosen = items.filter(({ path }) => path.startsWith(part));
  // These go first, since a folder may take the name of a file that is gone.
  for (const { path } of chosen.filter(({ kind }) => kind === "absent")) {
    await rm(join(target, path.slice(part.length)), { recursive: true, force: true });
  }
  for (const item of chosen.filter(({ kind }) => kind !== "absent")) {
    const path = join(target, item.path.slice(part.length));
    await mkdir(item.kind === "folder" ? path : dirname(path), { recursive: true });
    if (item.kind !== "folder") await rm(path, { recursive: true, force: true });
    if (item.kind === "link") await symlink(item.content, path);
    if (item.kind === "file") await writeFile(path, item.content, { mode: item.executable ? 0o755 : 0o644 });
  }
}
