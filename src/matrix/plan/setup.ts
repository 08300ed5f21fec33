import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism, cpus, totalmem } from "node:os";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import type { ArmRecord, Setup } from "../results.js";
import type { Task } from "./tasks.js";

export function describeSetup(
  arms: readonly ArmRecord[],
  tasks: readonly Task[],
  seeds: readonly number[],
  timeoutSeconds: number,
): Setup {
  const engineEntry = pathToFileURL(createRequire(import.meta.url).resolve("node-llama-cpp"));
  return {
    versions: {
      curb: versionAt(new URL("../../../package.json", import.meta.url)),
      node: process.versions.node,
      nodeLlamaCpp: versionAt(new URL("../package.json", engineEntry)),
    },
    hardware: {
      cpu: cpus()[0]?.model.trim() || "unknown",
      cores: availableParallelism(),
      memoryGb: Math.round(totalmem() / 1024 ** 3),
      platform: `${process.platform} ${process.arch}`,
    },
    timeoutSeconds,
    seeds: [...seeds],
    // As they will be read back, so that the two compare equal.
    arms: JSON.parse(JSON.stringify(arms)),
    tasks: tasks.map(({ name, digest, prompt }) => ({ name, digest, prompt })),
  };
}

/** Why cells of the `earlier` setup don't belong to the `present` one, if they don't. */
export function differenceFrom(earlier: Setup, present: Setup): string | undefined {
  const general = ({ versions, hardware, timeoutSeconds }: Setup) => ({ ...versions, ...hardware, timeoutSeconds });
  const flat = ({ settings, ...arm }: ArmRecord) => ({ ...arm, ...settings });
  const arms = earlier.arms.map((arm) => {
    const now = present.arms.find(({ name }) => name === arm.name);
    const change = now && firstChange(flat(arm), flat(now));
    return now ? change && `in the arm "${arm.name}", ${change}` : `the arm "${arm.name}" is now left out`;
  });
  const tasks = earlier.tasks.map((task) => {
    const now = present.tasks.find(({ name }) => name === task.name);
    return now?.digest === task.digest
      ? undefined
      : `the task "${task.name}" ${now ? "has changed" : "is now left out"}`;
  });
  const seeds = earlier.seeds
    .filter((seed) => !present.seeds.includes(seed))
    .map((seed) => `seed ${seed} is now left out`);
  return [firstChange(general(earlier), general(present)), ...arms, ...tasks, ...seeds].find(Boolean);
}

function firstChange(before: Record<string, unknown>, after: Record<string, unknown>): string | undefined {
  const key = Object.keys({ ...before, ...after }).find((each) => !isDeepStrictEqual(before[each], after[each]));
  const shown = (value: unknown): string => JSON.stringify(value) ?? "unset";
  return key && `${key} was ${shown(before[key])} and is now ${shown(after[key])}`;
}

function versionAt(manifest: URL): string {
  return JSON.parse(readFileSync(manifest, "utf8")).version;
}
