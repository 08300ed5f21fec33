import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import fastGlob from "fast-glob";
import { UsageError } from "../../core/errors.js";
import { readText } from "../json-file.js";
import { type BenchTask, digestOfItems, type Item } from "./task.js";

const REQUIRED = ["prompt.md", "check.mjs"];

export function isTaskFolder(folder: string): boolean {
  return REQUIRED.some((name) => existsSync(join(folder, name)));
}

export function loadTaskFolder(folder: string): BenchTask {
  const missing = REQUIRED.find((name) => !existsSync(join(folder, name)));
  if (missing) throw new UsageError(`The task ${folder} has no ${missing}: add one.`);
  const prompt = readText(join(folder, "prompt.md")).trim();
  if (prompt === "") throw new UsageError(`${join(folder, "prompt.md")} is empty: say there what to do.`);

  const items = readItems(folder);
  return { name: basename(folder), folder, prompt, digest: digestOfItems(items), items };
}

export function readItems(folder: string): Item[] {
  const paths = fastGlob.sync("**", { cwd: folder, dot: true, onlyFiles: false, followSymbolicLinks: false });
  return paths.sort().map((path) => readItem(folder, path));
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
