import { realpath } from "node:fs/promises";
import { basename } from "node:path";
import { displayPath, isInside, resolvePath } from "./files/paths.js";
import { testedCode } from "./files/tested-code.js";
import { decodeText, loadForChange, statIfPresent } from "./files/text-file.js";

/** About 400 tokens in all. A larger file is left for the model to read or search. */
const MAX_BYTES = 1500;
const MAX_FILES = 4;
const MAX_CANDIDATES = 32;
const MAX_SCANNED_CHARS = 4000;
const PATH_LIKE = /[\p{L}\p{N}_./-]+/gu;

export interface NamedFile {
  readonly name: string;
  readonly text: string;
  /** For a test, the files that it imports. */
  readonly tests: readonly string[];
}

/** The small text files in the workspace that a message names, then the code that the tests among them import. */
export async function namedFiles(message: string, workspace: string): Promise<NamedFile[]> {
  const root = await realpath(workspace);
  const words = (message.slice(0, MAX_SCANNED_CHARS).match(PATH_LIKE) ?? []).map((word) => word.replace(/\.+$/, ""));
  const candidates = new Set(words.filter((word) => /[./]|^[A-Z]/.test(word)).slice(0, MAX_CANDIDATES));
  const found = new Map<string, NamedFile>();
  let room = MAX_BYTES;
  for (const candidate of candidates) {
    if (found.size === MAX_FILES) break;
    // What can't be shown is no error here: the model hears the cause if it tries to read it.
    const file = await smallFile(root, candidate, room).catch(() => undefined);
    if (!file || found.has(file.target)) continue;
    const tests = await testedCode(file.target, file.text, root);
    found.set(file.target, { name: displayPath(root, file.target), text: file.text, tests });
    room -= Buffer.byteLength(file.text);
    for (const name of tests) candidates.add(name);
  }
  return [...found.values()];
}

async function smallFile(
  root: string,
  path: string,
  room: number,
): Promise<{ target: string; text: string } | undefined> {
  const target = await resolvePath(root, path);
  // Hidden files hold keys, and a message may name one only to say "leave it alone".
  if (!isInside(root, target) || /(^|[\\/])\./.test(displayPath(root, target))) return undefined;
  const stats = await statIfPresent(target);
  if (!stats || stats.size > room) return undefined;
  return { target, text: decodeText(await loadForChange(target, basename(target), stats)) };
}
