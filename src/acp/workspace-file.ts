import { isUtf8 } from "node:buffer";
import { isInside, resolvePath } from "../workspace/files/paths.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";
import { isSecret } from "../workspace/secrets.js";

export async function leadsToSecret(path: string, workspace: string): Promise<boolean> {
  return isSecret(path) || isSecret(await resolvePath(workspace, path).catch(() => path));
}

/** The text of a file that `read` would show unasked. Undefined for any other, and for one over `maxBytes`. */
export async function workspaceText(path: string, workspace: string, maxBytes: number): Promise<string | undefined> {
  try {
    const target = await resolvePath(workspace, path);
    if (!isInside(workspace, target) || (await leadsToSecret(path, workspace))) return undefined;
    const stats = await statIfPresent(target);
    const bytes = stats && stats.size <= maxBytes ? await loadForChange(target, path, stats) : undefined;
    return bytes && isUtf8(bytes) ? decodeText(bytes) : undefined;
  } catch {
    // The model hears the cause if it tries the file itself.
    return undefined;
  }
}
