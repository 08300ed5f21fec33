import { createHash } from "node:crypto";
import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import fastGlob from "fast-glob";
import { UsageError } from "../../core/errors.js";

const SHIPPED_TASKS = fileURLToPath(new URL("../../../bench/tasks", import.meta.url));
const COMMA_OUTSIDE_BRACES = /,(?![^{]*\})/;

type Item = { readonly path: string } & (
  | { readonly kind: "folder" }
  | { readonly kind: "link"; readonly content: string }
  | { readonly kind: "file"; readonly content: Buffer; readonly executable: boolean }
);

/** Held in memory from before the first cell, where no command of the model's can read or change it. */
export interface Task {
  readonly name: string;
  readonly folder: string;
  readonly prompt: string;
  readonly digest: string;
  readonly items: readonly Item[];
}

/** Each pattern matches shipped tasks by name, or else folders on disk: tasks, or folders of tasks. */
export function findTasks(patterns: readonly string[], cwd: string): Task[] {
  const folders = patterns
    .flatMap((list) => list.split(COMMA_OUTSIDE_BRACES))
    .flatMap((pattern) => matchFolders(pattern.trim(), cwd));
  const tasks = [...new Set(folders)].map(loadTask);
  const twin = tasks.find(({ name }, index) => tasks.findIndex((other) => other.name === name) < index);
  if (twin) throw new UsageError(`Two tasks are named "${twin.name}": rename ${twin.folder}.`);
  return tasks;
}

/** Writes the task's items under `prefix` into `target`. */
export async function writeOut({ items }: Task, prefix: "" | "files/", target: string): Promise<void> {
  await mkdir(target, { recursive: true });
  for (const item of items.filter(({ path }) => path.startsWith(prefix))) {
    const path = join(target, item.path.slice(prefix.length));
    await mkdir(item.kind === "folder" ? path : dirname(path), { recursive: true });
    if (item.kind === "link") await symlink(item.content, path);
    if (item.kind === "file") await writeFile(path, item.content, { mode: item.executable ? 0o755 : 0o644 });
  }
}

function matchFolders(pattern: string, cwd: string): string[] {
  if (pattern === "")
    throw new UsageError('A task pattern is empty: give a name, a folder, or "*" for all shipped tasks.');
  const isTask = (folder: string): boolean => ["prompt.md", "check.mjs"].some((name) => existsSync(join(folder, name)));
  const glob = (source: string, from: string): string[] =>
    fastGlob.sync(source, { cwd: from, onlyDirectories: true, absolute: true, suppressErrors: true }).sort();

  const shipped = /^\.|\//.test(pattern) ? [] : glob(pattern, SHIPPED_TASKS).filter(isTask);
  if (shipped.length > 0) return shipped;
  const literal = resolve(cwd, pattern);
  const found = (existsSync(literal) ? [literal] : glob(pattern, cwd)).flatMap((folder) =>
    isTask(folder) ? [folder] : glob("*", folder).filter(isTask),
  );
  if (found.length > 0) return found;
  throw new UsageError(
    `No task matches "${pattern}": name one in ${SHIPPED_TASKS}, or a folder with a prompt.md and a check.mjs.`,
  );
}

function loadTask(folder: string): Task {
  const missing = ["prompt.md", "check.mjs"].find((name) => !existsSync(join(folder, name)));
  if (missing) throw new UsageError(`The task ${folder} has no ${missing}: add one.`);
  const prompt = new TextDecoder()
    .decode(readFileSync(join(folder, "prompt.md")))
    .replaceAll("\r\n", "\n")
    .trim();
  if (prompt === "") throw new UsageError(`${join(folder, "prompt.md")} is empty: say there what to do.`);

  const paths = fastGlob.sync("**", { cwd: folder, dot: true, onlyFiles: false, followSymbolicLinks: false });
  const items = paths.sort().map((path) => readItem(folder, path));
  const digest = createHash("sha256");
  for (const item of items) digest.update(`\0${item.path}\0`).update(item.kind === "folder" ? "" : item.content);
  return { name: basename(folder), folder, prompt, digest: digest.digest("hex").slice(0, 16), items };
}

function readItem(folder: string, path: string): Item {
  const source = join(folder, path);
  const stats = lstatSync(source);
  if (stats.isDirectory()) return { path, kind: "folder" };
  if (stats.isFile())
    return { path, kind: "file", content: readFileSync(source), executable: (stats.mode & 0o100) > 0 };
  if (stats.isSymbolicLink() && path.startsWith("files/")) return { path, kind: "link", content: readlinkSync(source) };
  throw new UsageError(`${source} is not a plain file or folder, so no copy of it can be kept: replace it with one.`);
}
