import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { unescape as unescapeName } from "node:querystring";
import { codeOf } from "../core/errors.js";
import { readEntry } from "./cache-entry.js";
import { pickGguf } from "./gguf-names.js";
import type { HubRef } from "./model-ref.js";

/** Stands for the file name of a repo's only GGUF, where no quantization in the name picked it. */
export const ONLY_MODEL = "only-model";

/** Entries are named after their file in the repo, so the rule that picks from the hub picks from the cache too. */
export function hubEntry(cacheDir: string, repo: string, file: string): string {
  return join(repoFolder(cacheDir, repo), encodeURIComponent(file));
}

export async function findCachedHubModel(ref: HubRef, cacheDir: string): Promise<string | undefined> {
  const names = await readdir(repoFolder(cacheDir, ref.repo)).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  });
  const file =
    pickGguf(
      names.map((name) => unescapeName(name)),
      ref,
    ) ?? (ref.quant || ref.file ? undefined : ONLY_MODEL);
  return file === undefined ? undefined : readEntry(hubEntry(cacheDir, ref.repo, file));
}

function repoFolder(cacheDir: string, repo: string): string {
  return join(cacheDir, "hub", repo);
}
