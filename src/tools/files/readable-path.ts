import { displayPath, resolvePath } from "../../workspace/files/paths.js";
import { stampOf } from "../../workspace/files/stamp.js";
import { statIfPresent } from "../../workspace/files/text-file.js";
import { isKeptOutput, locateKeptOutput } from "../output/kept-output.js";
import type { Access, ToolContext } from "../tool.js";

export interface Readable {
  readonly target: string;
  /** As the model should see and write it. */
  readonly name: string;
}

/** A command's kept output needs no approval. Only tools that read know such names, so none can be written. */
export function readAccess(path: string): Access {
  return { paths: isKeptOutput(path) ? [] : [path] };
}

export async function resolveReadable(path: string, { workspace, outputDir }: ToolContext): Promise<Readable> {
  if (isKeptOutput(path)) return { target: await locateKeptOutput(path, outputDir), name: path };
  const target = await resolvePath(workspace, path);
  return { target, name: displayPath(workspace, target) };
}

/** A folder has none: checking every file below it costs as much as searching them. */
export async function fileFingerprint(path: string, context: ToolContext): Promise<string | undefined> {
  const { target } = await resolveReadable(path, context);
  const stats = await statIfPresent(target);
  // Files in /proc and /sys change under the same times, and show it by taking no blocks.
  const stamp = stats?.isFile() && stats.blocks > 0 ? stampOf(stats) : undefined;
  return stamp && `${stamp}:${target}`;
}
