import { sandboxProblem } from "../assembly/prove-sandbox.js";
import { CurbError } from "../core/errors.js";
import type { Arm } from "../matrix/plan/arms.js";
import { warn } from "./output/terminal-text.js";

/** An arm whose settings say nothing of the sandbox gets it wherever it can start. */
export async function withSandbox(arms: readonly Arm[], signal: AbortSignal): Promise<Arm[]> {
  const own = arms.flatMap(({ outside, configs }) => (outside ? [] : configs));
  const first = own.find(({ sandbox }) => sandbox !== false);
  const problem = first && (await sandboxProblem({ ...first, sandbox: undefined }, signal));
  if (problem && own.some(({ sandbox }) => sandbox)) throw new CurbError(problem);
  if (problem) warn(`${problem} The bench goes on without it; --no-sandbox says so beforehand.`);
  return arms.map((arm) => {
    const configs = arm.configs.map((config) => ({ ...config, sandbox: !arm.outside && (config.sandbox ?? !problem) }));
    return { ...arm, configs: configs as unknown as Arm["configs"] };
  });
}
