import { CurbError, messageOf } from "../../core/errors.js";
import type { Arm } from "../plan/arms.js";
import type { Cell } from "../results.js";
import { CellNotStartedError, type CellPlan, runCell } from "./run-cell.js";
import { type CellBlock, type Phase, takeBlock } from "./schedule.js";
import { Worker } from "./worker-handle.js";

export interface RunHooks {
  readonly timeoutSeconds: number;
  /** Aborting leaves the running cells unrecorded. */
  readonly signal: AbortSignal;
  readonly onStart: (cell: CellPlan) => void;
  /** The server's next cell waits for it. */
  readonly onEnd: (cell: Cell) => Promise<void>;
  readonly warn: (message: string) => void;
}

export async function runMatrix(phases: readonly Phase[], hooks: RunHooks): Promise<void> {
  for (const phase of phases) {
    let servers = phase.servers;
    // Another round is needed when a server drops out after the others have finished.
    while (phase.blocks.length > 0) {
      const fault = new AbortController();
      const signal = AbortSignal.any([hooks.signal, fault.signal]);
      const dropouts = await Promise.all(
        servers.map((server) => runLane(phase, server, { ...hooks, signal }).catch((error) => fault.abort(error))),
      );
      signal.throwIfAborted();
      servers = servers.filter((_, index) => !dropouts[index]);
      if (servers.length === 0) throw new CurbError(`${messageOf(dropouts[0])} Then run the same command to go on.`);
      for (const block of phase.blocks) block.begunOn = undefined;
    }
  }
}

/** Runs blocks on one server until none is left. Returns the cause if the server drops out. */
async function runLane(phase: Phase, server: string | undefined, hooks: RunHooks): Promise<Error | undefined> {
  const worker = new Worker();
  let block: CellBlock | undefined;
  try {
    for (block = takeBlock(phase, server); block; block = takeBlock(phase, server)) {
      while (block.arms.length > 0) {
        const arm = block.arms[0] as Arm;
        const config = arm.configs.find((each) => each.server === server) ?? arm.configs[0];
        const plan = { arm, config, task: block.task, seed: block.seed };
        hooks.onStart(plan);
        await hooks.onEnd(await runCell(plan, worker, hooks.timeoutSeconds, hooks.signal));
        block.arms.shift();
      }
    }
    return undefined;
  } catch (error) {
    if (!(error instanceof CellNotStartedError && block)) throw error;
    phase.blocks.unshift({ ...block, begunOn: undefined });
    if (phase.servers.length > 1) hooks.warn(`No more cells go to ${server}. ${error.message}`);
    return error;
  } finally {
    await worker.stop();
  }
}
