import { readdir } from "node:fs/promises";
import type { Llama } from "node-llama-cpp";

export type GpuBackend = "cuda" | "metal" | "vulkan";
export type Backend = GpuBackend | "cpu";
export type GpuChoice = GpuBackend | "auto" | "off";

export const BACKEND_NAMES: Readonly<Record<Backend, string>> = {
  cuda: "CUDA",
  metal: "Metal",
  vulkan: "Vulkan",
  cpu: "CPU",
};

// A backend and its log are global to the process, so all engines share them and none disposes of them.
const loadedBackends = new Map<Backend, Promise<Llama>>();
let firstLoggedError: string | undefined;

/** The GPU backends worth trying, best first. */
export async function gpuCandidates(choice: GpuChoice): Promise<GpuBackend[]> {
  if (choice === "off") return [];
  if (choice !== "auto") return [choice];
  const { getLlamaGpuTypes } = await import("node-llama-cpp");
  const installed = (await getLlamaGpuTypes("supported")).filter((type) => type !== false);
  return process.platform === "linux" ? matchLinuxDevices(installed, await readdir("/dev")) : installed;
}

/**
 * Libraries say little about hardware: Vulkan's loader sits on many machines with no GPU, and an NVIDIA card
 * that lacks the CUDA runtime is worth a warning.
 */
export function matchLinuxDevices(installed: GpuBackend[], devices: readonly string[]): GpuBackend[] {
  if (devices.includes("nvidiactl")) return [...new Set<GpuBackend>(["cuda", ...installed])];
  return devices.includes("dri") || devices.includes("dxg") ? installed : [];
}

export function loadBackend(backend: Backend): Promise<Llama> {
  const loading = loadedBackends.get(backend) ?? startBackend(backend);
  loadedBackends.set(backend, loading);
  return loading;
}

/** The first error that llama.cpp logged since the last call. Later ones only repeat that something failed. */
export function takeLoggedError(): string | undefined {
  const logged = firstLoggedError;
  firstLoggedError = undefined;
  return logged;
}

async function startBackend(backend: Backend): Promise<Llama> {
  const { getLlama, getLlamaGpuTypes, LlamaLogLevel, NoBinaryFoundError } = await import("node-llama-cpp");
  const gpu = backend === "cpu" ? false : backend;
  // getLlama would take a backend of another platform to mean "auto".
  if (!(await getLlamaGpuTypes("allValid")).includes(gpu)) throw new Error("it does not exist on this platform");
  try {
    return await getLlama({
      gpu,
      build: "never",
      skipDownload: true,
      progressLogs: false,
      maxThreads: 0,
      logLevel: LlamaLogLevel.error,
      logger: (_level, message) => {
        firstLoggedError ??= message.trim();
      },
    });
  } catch (error) {
    if (!(error instanceof NoBinaryFoundError)) throw error;
    throw new Error(
      (await getLlamaGpuTypes("supported")).includes(gpu)
        ? "node-llama-cpp has no binary for it that starts here (`npx node-llama-cpp inspect gpu` has the details)"
        : "its driver or runtime libraries are not installed",
    );
  }
}
