import { requireWork } from "../../agent/user-message.js";
import { openAgent } from "../../assembly/create-agent.js";
import { prepareStart } from "../../assembly/resume.js";
import { expandSkill } from "../../assembly/skills.js";
import type { CurbEvent } from "../../core/events.js";
import { askOnTerminal } from "../approval.js";
import { EXIT, exitCodeFor } from "../exit-codes.js";
import { type Flags, sourcesFrom } from "../flags.js";
import { ProgressView } from "../output/progress-view.js";
import { jsonLine, printable, printableLine } from "../output/terminal-text.js";
import { Previews } from "../previews.js";
import { readTask } from "../task-input.js";

export async function run(typedTask: string | undefined, flags: Flags, signal: AbortSignal): Promise<number> {
  const sources = sourcesFrom(flags);
  const task = await readTask(typedTask, sources, signal);
  const start = await prepareStart(sources, flags);
  const { config, resumed } = start;
  const message = (task && (await expandSkill(task, start))) ?? task;
  try {
    requireWork(task, resumed);
  } catch (error) {
    await resumed?.close();
    throw error;
  }

  const view = new ProgressView(process.stderr);
  const show = (event: CurbEvent): void => {
    if (config.json) return void process.stdout.write(jsonLine(event));
    view.show(event);
    if (event.type === "reply") process.stdout.write(`${printable(event.text)}\n`);
  };
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const previews: Previews | undefined = canAsk ? new Previews(config.cwd, (text) => agent.mask(text)) : undefined;
  const agent = await openAgent(start, {
    hooks: previews?.hooks,
    ask: previews && ((request) => askOnTerminal(request, previews.forRequest(request), signal)),
    // On stderr under --json too, so that the events begin with session_started.
    onSetupEvent: (event) => view.show(event),
    signal,
  }).finally(() => view.end());

  try {
    for await (const event of agent.run(message, { signal })) {
      show(event);
      if (event.type !== "turn_finished") continue;
      if (event.error) process.stderr.write(`curb: ${printableLine(event.error)}\n`);
      if (!config.json && event.reason === "interrupted") {
        process.stderr.write(`To go on: curb run --resume ${agent.sessionId}\n`);
      }
      return exitCodeFor(event);
    }
    return EXIT.failed;
  } finally {
    view.end();
    await agent.dispose();
  }
}
