import { z } from "zod";

export const RESULTS_VERSION = 1;

/** Null where it can't be known, as for an outside harness. */
const measure = z.number().nullable();

const metricsSchema = z.object({
  steps: measure,
  prefillMs: measure,
  thoughtMs: measure,
  actionMs: measure,
  toolsMs: measure,
  promptTokens: measure,
  cachedTokens: measure,
  /** All that the model generated, since thought can leak into an action's comments. */
  completionTokens: measure,
  thoughtTokens: measure,
  cuts: measure,
  repairs: measure,
});

const passageSchema = z.object({
  kind: z.enum(["thought", "action", "result", "failure", "notice", "log"]),
  /** Such as "step 2", or "step 2, subagent 1, step 1". */
  place: z.string(),
  text: z.string(),
});

const cellSchema = z.object({
  arm: z.string(),
  task: z.string(),
  seed: z.number(),
  solved: z.boolean(),
  stoppedByItself: z.boolean(),
  /** The run ended with exit status 0, or would have. Older results lack it. */
  claimedSuccess: z.boolean().optional(),
  /** What curb itself said of its work. */
  verdict: z.enum(["done", "check_fails", "tests_changed", "nothing_changed"]).optional(),
  /** Of the test that the prompt quotes, run again by the bench. */
  testPassed: z.boolean().optional(),
  ending: z.enum(["reply", "max_steps", "loop_guard", "failed", "timeout", "crash"]),
  /** What the check printed, or why there was nothing to check. */
  reason: z.string(),
  wallMs: z.number(),
  /** The part of that which stood in for reading what an earlier cell had left cached. */
  waitedMs: z.number().optional(),
  ...metricsSchema.shape,
  /** At a failing check, where the turn had one. */
  attempts: z.number().optional(),
  server: z.string().nullable(),
  backend: z.string().nullable(),
  finishedAt: z.string(),
  reply: z.string(),
  transcript: z.array(passageSchema),
});

const armSchema = z.object({
  name: z.string(),
  engine: z.string(),
  model: z.string().nullable(),
  thinking: z.union([z.string(), z.number()]).nullable(),
  /** All else that shapes the arm's cells. */
  settings: z.record(z.string(), z.unknown()),
});

const setupSchema = z.object({
  versions: z.object({ curb: z.string(), node: z.string(), nodeLlamaCpp: z.string() }),
  hardware: z.object({ cpu: z.string(), cores: z.number(), memoryGb: z.number(), platform: z.string() }),
  timeoutSeconds: z.number(),
  seeds: z.array(z.number()),
  arms: z.array(armSchema),
  tasks: z.array(z.object({ name: z.string(), digest: z.string(), prompt: z.string() })),
});

export const resultsSchema = z.object({
  version: z.literal(RESULTS_VERSION),
  setup: setupSchema,
  cells: z.array(cellSchema),
});

export type Metrics = z.infer<typeof metricsSchema>;
export type Passage = z.infer<typeof passageSchema>;
export type Cell = z.infer<typeof cellSchema>;
export type ArmRecord = z.infer<typeof armSchema>;
export type BenchSetup = z.infer<typeof setupSchema>;
export type Results = z.infer<typeof resultsSchema>;

export const METRIC_NAMES = metricsSchema.keyof().options;

/** The cells that `setup` asks for, without those that other runs left in the same folder. */
export function within(setup: BenchSetup, cells: readonly Cell[]): Results {
  const has = (list: readonly { name: string }[], name: string): boolean => list.some((each) => each.name === name);
  const own = cells.filter(
    ({ arm, task, seed }) => has(setup.arms, arm) && has(setup.tasks, task) && setup.seeds.includes(seed),
  );
  return { version: RESULTS_VERSION, setup, cells: own };
}

/** Exit status 0 with the task unsolved. Before checks, every reply had that status. */
export function isFalseClaim({ claimedSuccess, stoppedByItself, solved }: Cell): boolean {
  return (claimedSuccess ?? stoppedByItself) && !solved;
}

export function plannedCells({ arms, tasks, seeds }: BenchSetup): number {
  return arms.length * tasks.length * seeds.length;
}
