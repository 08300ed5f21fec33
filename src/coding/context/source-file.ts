import { isUtf8 } from "node:buffer";
import { displayPath, isInside, resolvePath } from "../../workspace/files/paths.js";
import { decodeText, loadForChange, statIfPresent } from "../../workspace/files/text-file.js";
import type { Place } from "../../workspace/place.js";
import { isSecret } from "../../workspace/secrets.js";
import { type Outline, outlineOf } from "../../workspace/symbols/outline.js";

/** A larger file is not worth parsing for a part of it. */
const MAX_BYTES = 512 * 1024;

export interface SourceFile {
  readonly target: string;
  /** From the workspace. */
  readonly name: string;
  readonly bytes: Buffer;
  /** With no BOM, LF for CRLF, and masks for secret values. */
  readonly text: string;
  readonly outline?: Outline;
}

export async function openSource(path: string, place: Place): Promise<SourceFile | undefined> {
  const file = await openText(path, place);
  return file && { ...file, outline: await outlineOf(file.name, file.text) };
}

/** A text file that curb may show unasked. Anything else is no error: the model hears the cause if it tries to read it. */
export async function openText(path: string, { workspace, secrets }: Place): Promise<SourceFile | undefined> {
  try {
    const target = await resolvePath(workspace, path);
    const name = displayPath(workspace, target);
    // Hidden files hold keys, and a message may name one only to say "leave it alone".
    if (!isInside(workspace, target) || /(^|[\\/])\./.test(name) || isSecret(path) || isSecret(name)) return undefined;
    const stats = await statIfPresent(target);
    if (!stats || stats.size > MAX_BYTES) return undefined;
    const bytes = await loadForChange(target, name, stats);
    const text = secrets.mask(decodeText(bytes)).replaceAll("\r\n", "\n");
    return isUtf8(bytes) ? { target, name, bytes, text } : undefined;
  } catch {
    return undefined;
  }
}
