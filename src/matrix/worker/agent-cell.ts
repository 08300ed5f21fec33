import type { Agent } from "../../agent/agent.js";
import { agentFor } from "../../assembly/create-agent.js";
import { messageOf } from "../../core/errors.js";
import { SessionStore } from "../../sessions/store.js";
import { tagged, warmUp } from "./fair-cache.js";
import type { ModelKeeper } from "./model-keeper.js";
import type { Ended, Order, Report } from "./protocol.js";

/** One turn of curb's own agent. Throws only before the clock starts. */
export async function runAgentCell(
  order: Order,
  models: ModelKeeper,
  report: (message: Report) => void,
): Promise<Ended> {
  const { config, tag, home } = order;
  const model = await models.modelFor(config);
  const agent = await agentFor(tagged(model, tag), { config, store: new SessionStore(home), remember: {} });
  try {
    await warmUp(model, agent.transcript.preamble, config.thinking);
    report({ type: "started", backend: model.info.backend });
    return await takeTurn(agent, order, report);
  } finally {
    // A session that can't be flushed is about to be deleted anyway.
    await agent.dispose().catch(() => {});
  }
}

async function takeTurn(agent: Agent, { prompt, timeoutMs }: Order, report: (message: Report) => void): Promise<Ended> {
  const started = performance.now();
  const elapsed = (): number => Math.min(performance.now() - started, timeoutMs);
  const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
  let ended: Pick<Ended, "ending" | "error"> = { ending: "crash" };
  let reply: string | undefined;
  try {
    for await (const event of agent.run(prompt, { signal })) {
      report({ type: "event", event, atMs: elapsed() });
      if (event.type === "reply") reply = event.text;
      if (event.type !== "turn_finished") continue;
      ended = { ending: event.reason === "interrupted" ? "timeout" : event.reason, error: event.error };
    }
  } catch (error) {
    ended = { ending: signal.aborted ? "timeout" : "crash", error: messageOf(error) };
  }
  return { type: "ended", ...ended, reply, wallMs: elapsed() };
}
