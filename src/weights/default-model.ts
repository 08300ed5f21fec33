import { CurbError, UsageError } from "../core/errors.js";
import { BYTES_PER_GB, gigabytes, type WeightsContext } from "./context.js";
import { NotServedError } from "./errors.js";
import { findHubModelOnDisk } from "./hub-model.js";
import { decidingMemory, type MachineMemory } from "./memory.js";
import { parseHubRef } from "./model-ref.js";

export interface DefaultModel {
  readonly model: string;
  /** The RAM with which it runs well on a CPU. Without it, it is for a GPU alone. */
  readonly minMemoryGb?: number;
  /** The GPU memory that holds all of it. `minMemoryGb` by default. */
  readonly minGpuMemoryGb?: number;
}

/** Takes the first entry that fits and is cached, so that a second run needs no network; else the first served. */
export async function resolveDefaultModel(
  ladder: readonly DefaultModel[],
  memory: MachineMemory,
  context: WeightsContext,
  resolveNamed: (model: string, context: WeightsContext) => Promise<string>,
): Promise<string> {
  const fitting = fittingModels(ladder, memory);
  const { onGpu, bytes } = decidingMemory(memory);
  const announce = (model: string, why: string): void => {
    const message = `Using ${model}: the first default model that fits in ${gigabytes(bytes)} of ${onGpu ? "GPU " : ""}memory and ${why}.`;
    context.emit({ type: "notice", level: "info", message });
  };

  for (const model of fitting) {
    const ref = parseHubRef(model);
    // A local entry needs no network either, so no cached entry below it may overtake it.
    if (ref === undefined) break;
    const cached = await findHubModelOnDisk(ref, context);
    if (cached === undefined) continue;
    const better = model === fitting[0] ? "" : `; \`curb models pull\` fetches ${fitting[0]}, which fits too`;
    announce(model, `is already downloaded${better}`);
    return cached;
  }

  const refused: string[] = [];
  for (const model of fitting) {
    let announced = false;
    // Announced at the first sign of work: after the hub has agreed, yet before a long download.
    const announceOnce = (): void => {
      if (announced) return;
      announced = true;
      announce(model, `is available${refused.length > 0 ? ` (the hub doesn't serve ${refused.join(", ")})` : ""}`);
    };
    const emit: WeightsContext["emit"] = (event) => {
      if (event.type === "weights_progress") announceOnce();
      context.emit(event);
    };
    try {
      const path = await resolveNamed(model, { ...context, emit });
      announceOnce();
      return path;
    } catch (error) {
      if (!(error instanceof NotServedError)) throw error;
      refused.push(model);
    }
  }
  throw new CurbError(
    `The hub serves none of the default models that fit (${refused.join(", ")}); check HF_ENDPOINT and HF_TOKEN, or name one with --model.`,
  );
}

/** Best first. */
export function fittingModels(ladder: readonly DefaultModel[], memory: MachineMemory): string[] {
  if (ladder.length === 0) throw new UsageError("No model is named and defaultModels is empty; pass --model.");
  const { onGpu, bytes } = decidingMemory(memory);
  const neededGb = ({ minMemoryGb, minGpuMemoryGb }: DefaultModel): number =>
    (onGpu ? (minGpuMemoryGb ?? minMemoryGb) : minMemoryGb) ?? Number.POSITIVE_INFINITY;
  const fitting = ladder.filter((entry) => neededGb(entry) * BYTES_PER_GB <= bytes);
  if (fitting.length === 0) {
    const least = Math.min(...ladder.map(neededGb));
    if (least === Number.POSITIVE_INFINITY) throw new CurbError("Every default model needs a GPU; pass --model.");
    throw new CurbError(
      `The smallest default model needs ${least} GB of memory and ${gigabytes(bytes)} is available; free some, or name a smaller model with --model.`,
    );
  }
  return fitting.map(({ model }) => model);
}
