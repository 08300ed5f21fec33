import { readFile } from "node:fs/promises";
import { availableParallelism, totalmem } from "node:os";
import { type GpuChoice, gpuCandidates, loadBackend } from "./backend.js";

/** The memory that a model could use: free VRAM if a GPU is usable, else RAM. */
export async function availableMemoryBytes(gpu: GpuChoice = "auto"): Promise<number> {
  for (const backend of await gpuCandidates(gpu)) {
    // Opening the engine reports why a backend fails.
    const llama = await loadBackend(backend).catch(() => undefined);
    if (llama) return (await llama.getVramState()).free;
  }
  return ramLimitBytes();
}

/** The machine's RAM, or the container's share of it. */
export function ramLimitBytes(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

/** llama.cpp's threads spin while they wait for each other, so one more than can run costs most of the speed. */
export async function defaultThreads(mathCores: number): Promise<number> {
  const cpuMax = await readFile("/sys/fs/cgroup/cpu.max", "utf8").catch(() => "max");
  return Math.max(1, Math.min(mathCores, availableParallelism(), coresInQuota(cpuMax)));
}

/** Reads a cgroup's `cpu.max`, such as "200000 100000". Node 20 leaves it out of `availableParallelism`. */
export function coresInQuota(cpuMax: string): number {
  const [quota, period] = cpuMax.split(" ").map(Number);
  return quota && period ? Math.floor(quota / period) : Number.POSITIVE_INFINITY;
}
