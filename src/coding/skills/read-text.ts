import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { formatBytes } from "../../core/text.js";
import { decodeText } from "../../workspace/files/text-file.js";
import { isSecret } from "../../workspace/secrets.js";

const MAX_BYTES = 256 * 1024;

/** One of a skill's files, which is read without asking. `target` has its links resolved. */
export async function readSkillText(target: string): Promise<string> {
  if (isSecret(target)) throw new Error("it may hold secrets");
  const stats = await stat(target);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > MAX_BYTES) throw new Error(`it is over ${formatBytes(MAX_BYTES)}`);
  const bytes = await readFile(target);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("its encoding is not UTF-8");
  return decodeText(bytes);
}
