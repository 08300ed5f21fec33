import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism, cpus, totalmem } from "node:os";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import type { ArmRecord, BenchSetup, Results } from "../results.js";
import type { BenchTask } from "../tasks/task.js";

export function describeSetup(
  arms: readonly ArmRecord[],
  tasks: readonly BenchTask[],
  seeds: readonly number[],
  timeoutSeconds: number,
): BenchSetup {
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

/** The part of a setup that has cells. The rest was only a plan, and may change. */
export function usedSetup({ setup, cells }: Results): BenchSetup {
  return {
    ...setup,
    arms: setup.arms.filter(({ name }) => cells.some(({ arm }) => arm === name)),
    tasks: setup.tasks.filter(({ name }) => cells.some(({ task }) => task === name)),
    seeds: setup.seeds.filter((seed) => cells.some((cell) => cell.seed === seed)),
  };
}

/** Why cells of the two setups can't stand side by side, if they can't. */
export function differenceFrom(earlier: BenchSetup, present: BenchSetup): string | undefined {
  const general = ({ versions, hardware, timeoutSeconds }: BenchSetup) => ({
    ...versions,
    ...hardware,
    timeoutSeconds,
  });
  const flat = ({ settings, ...arm }: ArmRecord) => ({ ...arm, ...settings });
  const arms = earlier.arms.map((arm) => {
    const now = present.arms.find(({ name }) => name === arm.name);
    const change = now && firstChange(flat(arm), flat(now));
    return change && `in the arm "${arm.name}", ${change}`;
  });
  const tasks = earlier.tasks.map((task) => {
    const now = present.tasks.find(({ name }) => name === task.name);
    return now && now.digest !== task.digest ? `the task "${task.name}" has changed` : undefined;
  });
  return [firstChange(general(earlier), general(present)), ...arms, ...tasks].find(Boolean);
}

/** Both setups' arms, tasks and seeds. The present order stands, unless it leaves some out. */
export function mergeSetups(earlier: BenchSetup, present: BenchSetup): BenchSetup {
  const union = <Named extends { name: string }>(before: readonly Named[], now: readonly Named[]): Named[] =>
    before.every((each) => now.some(({ name }) => name === each.name))
      ? [...now]
      : [...new Map([...before, ...now].map((each) => [each.name, each])).values()];
  return {
    ...present,
    arms: union(earlier.arms, present.arms),
    tasks: union(earlier.tasks, present.tasks),
    seeds: [...new Set([...earlier.seeds, ...present.seeds])],
  };
}

function firstChange(before: Record<string, unknown>, after: Record<string, unknown>): string | undefined {
  const key = Object.keys({ ...before, ...after }).find((each) => !isDeepStrictEqual(before[each], after[each]));
  const shown = (value: unknown): string => JSON.stringify(value) ?? "unset";
  return key && `${key} was ${shown(before[key])} and is now ${shown(after[key])}`;
}

function versionAt(manifest: URL): string {
  return JSON.parse(readFileSync(manifest, "utf8")).version;
}
