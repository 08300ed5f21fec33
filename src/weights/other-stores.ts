import { readdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { checkGguf } from "./gguf-check.js";
import { pickGguf } from "./gguf-names.js";
import type { HubRef } from "./model-ref.js";

/** A folder in which another program keeps files of one repo, under their names in the repo. */
export interface RepoCopy {
  readonly store: "huggingface" | "lmstudio";
  readonly repo: string;
  readonly folder: string;
}

/** What the Hugging Face cache and LM Studio hold, of one repo or of all. curb only ever reads there. */
export async function repoCopies(env: NodeJS.ProcessEnv, wanted?: string): Promise<RepoCopy[]> {
  const home = env.HOME || homedir();
  const isWanted = (repo: string): boolean => wanted === undefined || repo.toLowerCase() === wanted.toLowerCase();
  const copies: RepoCopy[] = [];
  for (const cache of hubCaches(env, home)) {
    for (const name of await namesIn(cache)) {
      const repo = /^models--(.+?)--(.+)$/.exec(name)?.slice(1).join("/");
      if (repo === undefined || !isWanted(repo)) continue;
      for (const folder of await snapshotsOf(join(cache, name))) copies.push({ store: "huggingface", repo, folder });
    }
  }
  const studio = (await lineIn(join(home, ".lmstudio-home-pointer"))) || join(home, ".lmstudio");
  for (const repo of (await reposIn(join(studio, "models"))).filter(isWanted)) {
    copies.push({ store: "lmstudio", repo, folder: join(studio, "models", repo) });
  }
  return copies;
}

/** The names of a copy's files, with `/` between folders. */
export async function filesOf({ folder }: RepoCopy): Promise<string[]> {
  const paths = await readdir(folder, { recursive: true }).catch(() => []);
  return paths.map((path) => path.split(sep).join("/")).sort();
}

/** The file that the hub would give, unless the other program's download is unfinished or damaged. */
export async function findCopiedGguf(ref: HubRef, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  for (const copy of await repoCopies(env, ref.repo)) {
    const file = pickGguf(await filesOf(copy), ref);
    const path = file && (await checkGguf(join(copy.folder, file)).catch(() => undefined));
    if (path) return path;
  }
  return undefined;
}

/** A folder that has all these files of a repo, each of the size that the hub lists. */
export async function findCopiedFiles(
  repo: string,
  files: readonly { readonly path: string; readonly size: number }[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  for (const { folder } of await repoCopies(env, repo)) {
    const found = await Promise.all(files.map(({ path }) => stat(join(folder, path)).catch(() => undefined)));
    if (files.every(({ size }, index) => found[index]?.size === size)) return folder;
  }
  return undefined;
}

/** The `OWNER/NAME` of each folder two levels down. */
export async function reposIn(folder: string): Promise<string[]> {
  const repos: string[] = [];
  for (const owner of await namesIn(folder)) {
    repos.push(...(await namesIn(join(folder, owner))).map((name) => `${owner}/${name}`));
  }
  return repos;
}

/** Empty for a folder that is missing or can't be read. */
export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).sort();
}

/** The hub's own client uses the first. llama.cpp uses it too, unless it is given the second. */
function hubCaches(env: NodeJS.ProcessEnv, home: string): Set<string> {
  const hubHome = env.HF_HOME || join(env.XDG_CACHE_HOME || join(home, ".cache"), "huggingface");
  const cache = env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(hubHome, "hub");
  return new Set([cache, env.LLAMA_CACHE || cache]);
}

/** The main branch's comes first. */
async function snapshotsOf(repoFolder: string): Promise<string[]> {
  const main = await lineIn(join(repoFolder, "refs", "main"));
  const commits = await namesIn(join(repoFolder, "snapshots"));
  commits.sort((a, b) => Number(b === main) - Number(a === main));
  return commits.map((commit) => join(repoFolder, "snapshots", commit));
}

async function lineIn(path: string): Promise<string> {
  return (await readFile(path, "utf8").catch(() => "")).trim();
}
