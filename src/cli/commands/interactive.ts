import { openModel } from "../../assembly/open-model.js";
import { prepareStart } from "../../assembly/resume.js";
import { UsageError } from "../../core/errors.js";
import { type Flags, sourcesFrom } from "../flags.js";
import { ProgressView } from "../output/progress-view.js";

export async function interactive(flags: Flags, signal: AbortSignal): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new UsageError('There is no terminal to talk on: use curb run "task", or see "curb help".');
  const sources = sourcesFrom(flags);
  const start = await prepareStart(sources, flags);
  const view = new ProgressView(process.stderr);
  try {
    const { runTerminal } = await loadTerminal();
    const model = await openModel(start.config, { emit: (event) => view.show(event), signal }).finally(() =>
      view.end(),
    );
    return await runTerminal(model, start, sources, signal);
  } finally {
    await start.resumed?.close();
  }
}

/**
 * As they load, React picks its slow build unless NODE_ENV says otherwise, and Ink stops drawing where CI is set and
 * looks for its debugger where DEV is. The model's commands must see the user's own values.
 */
async function loadTerminal(): Promise<typeof import("../terminal/run-terminal.js")> {
  const loading = { NODE_ENV: "production", CI: "0", CONTINUOUS_INTEGRATION: "0", DEV: "false" };
  const before = { ...process.env };
  Object.assign(process.env, loading);
  try {
    return await import("../terminal/run-terminal.js");
  } finally {
    for (const name of Object.keys(loading)) delete process.env[name];
    Object.assign(process.env, before);
  }
}
