import { createHash } from "node:crypto";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export type Item = { readonly path: string } & (
  | { readonly kind: "folder" }
  | { readonly kind: "link"; readonly content: string }
  | { readonly kind: "file"; readonly content: Buffer; readonly executable: boolean }
);

/** How a task of a public set is tested. Commands are lists of words, and run in the workspace. */
export interface Trial {
  /** The files to change. */
  readonly sources: readonly string[];
  /** The test that the model can see and run. */
  readonly test?: readonly string[];
  /** Runs once the items under `judge/` lie over the workspace, and ends by printing `JUDGED` if all is well. */
  readonly judge: readonly string[];
  readonly cpuSeconds: number;
}

/** Exit 0 alone proves nothing, since the code under test can exit. */
export const JUDGED = "All judging tests ran.";

/** Held in memory from before the first cell, where no command of the model's can read or change it. */
export interface Task {
  readonly name: string;
  readonly folder: string;
  readonly prompt: string;
  readonly digest: string;
  readonly items: readonly Item[];
  /** Without one, the task's `check.mjs` judges. */
  readonly trial?: Trial;
}

/** A task of a public set, until it is proved. */
export interface Exercise extends Pick<Task, "name" | "folder" | "items"> {
  /** Its number in the set. */
  readonly id?: number;
  readonly trial: Trial;
  /** `failingTest` is the test's command line, if the test does fail. */
  promptFor(failingTest: string | undefined): string;
}

export type Candidate = Task | Exercise;

export interface Verdict {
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

export function digestOfItems(items: readonly Item[]): string {
  const digest = createHash("sha256");
  for (const item of items) digest.update(`\0${item.path}\0`).update(item.kind === "folder" ? "" : item.content);
  return digest.digest("hex").slice(0, 16);
}

/** Writes the task's items under `part` into `target`, in place of what has their names. */
export async function writeOut({ items }: Pick<Task, "items">, part: Part, target: string): Promise<void> {
  await mkdir(target, { recursive: true });
  for (const item of items.filter(({ path }) => path.startsWith(part))) {
    const path = join(target, item.path.slice(part.length));
    await mkdir(item.kind === "folder" ? path : dirname(path), { recursive: true });
    if (item.kind !== "folder") await rm(path, { recursive: true, force: true });
    if (item.kind === "link") await symlink(item.content, path);
    if (item.kind === "file") await writeFile(path, item.content, { mode: item.executable ? 0o755 : 0o644 });
  }
}
