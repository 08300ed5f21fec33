import { agentFor } from "../../assembly/create-agent.js";
import type { Model } from "../../models/model.js";
import { SessionStore } from "../../sessions/store.js";
import { FETCH_TOOL } from "../../tools/fetch.js";
import { warmUp } from "./fair-cache.js";
import type { Ended, Order, Reporter } from "./protocol.js";
import { timedTurn } from "./timed-turn.js";

/** One turn of curb's own agent. Throws only before the clock starts. */
export async function runAgentCell(order: Order, model: Model, report: Reporter): Promise<Ended> {
  const { config, hidden, home, prompt, timeoutMs } = order;
  // The web holds the answer to every published task.
  const withheldTools = [FETCH_TOOL];
  const agent = await agentFor(model, { config, hidden, withheldTools, store: new SessionStore(home), remember: {} });
  try {
    await warmUp(model, agent.transcript.preamble, config.thinking);
    report({ type: "started", backend: model.info.backend });
    return await timedTurn((signal) => agent.run(prompt, { signal }), timeoutMs, report);
  } finally {
    // A session that can't be flushed is about to be deleted anyway.
    await agent.dispose().catch(() => {});
  }
}
