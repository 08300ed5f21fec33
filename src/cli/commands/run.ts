import { text } from "node:stream/consumers";
import { openAgent } from "../../config/create-agent.js";
import { UsageError } from "../../core/errors.js";
import type { CurbEvent } from "../../core/events.js";
import { askOnTerminal } from "../approval.js";
import { EXIT, EXIT_BY_REASON } from "../exit-codes.js";
import { configFrom, type Flags } from "../flags.js";
import { ProgressView } from "../output/progress-view.js";
import { oneLine, printable } from "../output/terminal-text.js";

export async function run(typedTask: string, flags: Flags, signal: AbortSignal): Promise<number> {
  const config = configFrom(flags);
  const task = typedTask === "-" ? await text(process.stdin) : typedTask;
  if (task.trim() === "") throw new UsageError('The task is empty: say what to do, as in curb run "explain main.py".');

  const view = new ProgressView(process.stderr);
  const show = (event: CurbEvent): void => {
    if (config.json) return void process.stdout.write(`${JSON.stringify(event)}\n`);
    view.show(event);
    if (event.type === "reply") process.stdout.write(`${printable(event.text)}\n`);
  };
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const agent = await openAgent(config, {
    ask: canAsk ? (request) => askOnTerminal(request, signal) : undefined,
    // On stderr under --json too, so that the events begin with session_started.
    onSetupEvent: (event) => view.show(event),
    signal,
  }).finally(() => view.end());

  try {
    for await (const event of agent.run(task, { signal })) {
      show(event);
      if (event.type !== "turn_finished") continue;
      if (event.error) process.stderr.write(`curb: ${oneLine(event.error)}\n`);
      return EXIT_BY_REASON[event.reason];
    }
    return EXIT.failed;
  } finally {
    view.end();
    await agent.dispose();
  }
}
