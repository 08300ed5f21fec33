import { createReadStream } from "node:fs";
import { realpath, stat } from "node:fs/promises";
import { basename, dirname, relative, resolve, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { codeOf, messageOf } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import { isInside, isMissing } from "../../workspace/files/paths.js";
import { isSecret, mayHoldSecrets } from "../../workspace/secrets.js";

const MAX_IMPORT_DEPTH = 5;
const CODE = /^[ \t]*(```|~~~).*?(?:^[ \t]*\1|(?!.))|`[^`\n]+`/gms;
const IMPORT = /(?<![^\s(*])@((?:\\ |[^\s()*#\0])+)/g;
const SENTENCE_MARKS = ".,;:!?";

export interface Bounds {
  /** The folder that the file's imports must lie in, with links resolved. */
  readonly root: string;
  /** Whether the file itself may be a link to anywhere, as the user's own may. */
  readonly isUsers?: boolean;
  /** curb's own files and folders, which no project's file may bring in. */
  readonly state: readonly string[];
  /** Of the file and its imports together. */
  readonly bytes: number;
  /** The files that the model has been given, with links resolved. It gains those that are read. */
  readonly seen: Set<string>;
  readonly warn: (message: string) => void;
}

/** A file's text, followed by that of each file that it imports with `@path`. Empty where it can't be used. */
export async function readInstructionFile(first: string, bounds: Bounds): Promise<string> {
  const { root, isUsers, seen, warn } = bounds;
  const texts: string[] = [];
  const queue = [{ path: first, depth: 0 }];
  let left = bounds.bytes;
  for (const { path, depth } of queue) {
    try {
      const target = await realpath(path);
      const stats = await stat(target);
      // "@scope/package" and "@someone" are only words, even where a folder has that name.
      if (seen.has(target) || (depth > 0 && stats.isDirectory())) continue;
      if (!stats.isFile()) throw new Error("it is not a file");
      if (!(isUsers && depth === 0)) requireWithin(target, bounds);
      if (isSecret(target) || isSecret(path) || mayHoldSecrets(basename(target)))
        throw new Error("it leads to a file of secrets");
      if (depth > MAX_IMPORT_DEPTH) throw new Error(`it is over ${MAX_IMPORT_DEPTH} imports deep`);
      if (left <= 0) throw new Error("the instructions before it take all their room");
      const text = await readStart(target, left, stats.size <= left);
      if (stats.size > left)
        warn(`${path} has ${stats.size} bytes, and the model gets only the first ${left}: shorten it.`);
      seen.add(target);
      const heading = depth === 0 ? "" : `Text of ${oneLine(relative(root, target))}:\n`;
      left -= stats.size + heading.length;
      if (text) texts.push(heading + text);
      queue.push(...importsIn(text).map((name) => ({ path: resolve(dirname(target), name), depth: depth + 1 })));
    } catch (error) {
      const cause =
        codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "its encoding is not UTF-8" : messageOf(error);
      if (!isMissing(error) && codeOf(error) !== "ENAMETOOLONG") warn(`${path} is not read: ${cause}.`);
    }
  }
  return texts.join("\n\n");
}

function requireWithin(target: string, { root, isUsers, state }: Bounds): void {
  if (!isInside(root, target)) throw new Error(`it leads out of ${root}`);
  if (relative(root, target).split(sep).includes(".git")) throw new Error("it is one of git's own files");
  if (!isUsers && state.some((place) => isInside(place, target) && !isInside(place, root)))
    throw new Error("it is one of curb's own files");
}

/** A text that is not whole ends with a whole line. */
async function readStart(path: string, bytes: number, isWhole: boolean): Promise<string> {
  const start = await buffer(createReadStream(path, { end: bytes - 1 }));
  const text = new TextDecoder("utf-8", { fatal: true }).decode(start, { stream: !isWhole }).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new Error("its encoding is not UTF-8");
  return (isWhole ? text : text.replace(/\n[^\n]*$/, "")).trim();
}

function importsIn(text: string): string[] {
  const names = Array.from(text.replace(CODE, " ").matchAll(IMPORT), ([, name = ""]) => {
    let end = name.length;
    while (end > 0 && SENTENCE_MARKS.includes(name.charAt(end - 1))) end--;
    return name.slice(0, end).replaceAll("\\ ", " ");
  });
  return [...new Set(names)];
}
