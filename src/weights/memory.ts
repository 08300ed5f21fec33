/** The memory that models run in on this machine, in bytes. */
export interface MachineMemory {
  /** All of the RAM, or the container's share. */
  readonly ram: number;
  /** What is free on the GPU that would be used, if there is one. */
  readonly gpu?: {
    readonly free: number;
    /** It reads the RAM no faster than the CPU does, as a laptop's built-in GPU. Apple's is faster. */
    readonly isRamSpeed: boolean;
    /** Its memory is part of `ram`. */
    readonly isUnified: boolean;
  };
}

/** With less than this a GPU holds no useful model whole, and the RAM decides. */
const MIN_GPU_BYTES = 4.5e9;
/** A context and the buffers for a batch, in rough terms: the true size takes loading the model. */
const WORKING_BYTES = 1.5e9;

/** The memory that decides which model runs well. */
export function decidingMemory({ ram, gpu }: MachineMemory): { readonly onGpu: boolean; readonly bytes: number } {
  const onGpu = gpu !== undefined && !gpu.isRamSpeed && gpu.free >= MIN_GPU_BYTES;
  return { onGpu, bytes: onGpu ? gpu.free : ram };
}

export type Fit = "gpu" | "gpu+cpu" | "cpu" | "too-large";

/** Where a model of this file size would run. */
export function fitOf(fileBytes: number, { ram, gpu }: MachineMemory): Fit {
  const needed = fileBytes + WORKING_BYTES;
  if (gpu && needed <= gpu.free) return "gpu";
  if (needed > ram + (gpu && !gpu.isUnified ? gpu.free : 0)) return "too-large";
  return gpu ? "gpu+cpu" : "cpu";
}
