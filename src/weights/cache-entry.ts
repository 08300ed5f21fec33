import { mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CurbError, codeOf } from "../core/errors.js";
import { digestOf } from "../core/text.js";
import type { WeightsContext } from "./context.js";
import { UnconvertibleError } from "./errors.js";

/** Makes a model's GGUF files in `staging`, which survives an interruption, and returns the folder that holds them alone. */
type Build = (staging: string, context: WeightsContext) => Promise<string>;

const SIZES_FILE = "sizes.json";
const LOCK_POLL_MS = 250;

/** The GGUF to load from a cache entry (a folder), unless the entry is absent or a file of it has changed size. */
export async function readEntry(entry: string): Promise<string | undefined> {
  try {
    const sizes: [name: string, size: number][] = JSON.parse(await readFile(join(entry, SIZES_FILE), "utf8"));
    for (const [name, size] of sizes) if ((await stat(join(entry, name))).size !== size) return undefined;
    return sizes[0] && join(entry, sizes[0][0]);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** One process at a time builds an entry, and one rename publishes it, so an entry that exists is whole. */
export async function ensureEntry(entry: string, context: WeightsContext, build: Build): Promise<string> {
  const cached = await readEntry(entry);
  if (cached !== undefined) return cached;
  await mkdir(dirname(entry), { recursive: true });
  const staging = `${entry}.partial`;
  const lockLost = new AbortController();
  const release = await lockEntry(entry, context, lockLost);
  try {
    const builtMeanwhile = await readEntry(entry);
    if (builtMeanwhile !== undefined) return builtMeanwhile;
    await mkdir(staging, { recursive: true });
    const built = await build(staging, { ...context, signal: AbortSignal.any([context.signal, lockLost.signal]) });
    const path = await publish(built, entry);
    await rm(staging, { recursive: true, force: true });
    return path;
  } catch (error) {
    lockLost.signal.throwIfAborted();
    if (error instanceof UnconvertibleError) await rm(staging, { recursive: true, force: true });
    throw error;
  } finally {
    if (!lockLost.signal.aborted) await release();
  }
}

async function lockEntry(entry: string, context: WeightsContext, lost: AbortController): Promise<() => Promise<void>> {
  const { lock } = await import("proper-lockfile");
  const onCompromised = (): void => lost.abort(new CurbError(`Another process took over ${entry}; run again.`));
  for (let attempt = 0; ; attempt++) {
    try {
      // A killed holder stops refreshing its lock, which the library then treats as free after ten seconds.
      return await lock(entry, { realpath: false, onCompromised });
    } catch (error) {
      if (codeOf(error) !== "ELOCKED") throw error;
    }
    if (attempt === 0) {
      context.emit({ type: "notice", level: "info", message: `Waiting for another curb to finish with ${entry}.` });
    }
    await sleep(LOCK_POLL_MS, undefined, { signal: context.signal });
  }
}

async function publish(built: string, entry: string): Promise<string> {
  const names = (await readdir(built)).filter((name) => name !== SIZES_FILE).sort();
  const sizes = await Promise.all(names.map(async (name) => [name, await flushedSize(join(built, name))]));
  await writeFile(join(built, SIZES_FILE), JSON.stringify(sizes), { flush: true });
  await rm(entry, { recursive: true, force: true });
  await rename(built, entry);
  return join(entry, names[0] as string);
}

// Without the flush, a power cut could keep the rename and lose the bytes.
async function flushedSize(path: string): Promise<number> {
  const file = await open(path, "r+");
  try {
    await file.sync();
    return (await file.stat()).size;
  } finally {
    await file.close();
  }
}

/** A short name that changes whenever `value` does. */
export function fingerprint(value: unknown): string {
  return digestOf(JSON.stringify(value)).slice(0, 12);
}
