import { tmpdir } from "node:os";
import { join } from "node:path";
import { findWeights } from "../../src/assembly/open-model.js";
import { loadConfig } from "../../src/config/load.js";

export const modelPath = await findWeights(loadConfig({ overrides: { model: "hf:HuggingFaceTB/SmolLM3-3B" } }), {
  emit: () => {},
});

/** One home for all runs, so that the system prompt is read once. An empty variable gives the default. */
export const env = {
  CURB_HOME: join(tmpdir(), "curb-trained-tests"),
  CURB_THREADS: "",
  CURB_SCAFFOLD: "",
  CURB_ACTION_RULE: "",
};

export const FLAGS = ["--seed", "1", "--yes", "--json"];

/** What happened, short enough to read. */
export function transcriptOf(events, lead = "  ") {
  const line = (event) => {
    if (event.type === "subagent_event") return transcriptOf([event.event], `${lead}| `);
    const shown = {
      tool_call: () => `${event.tool} ${JSON.stringify(event.args)}`,
      tool_result: () => `  ${event.ok ? "ok" : "failed"}: ${JSON.stringify(event.output.slice(0, 120))}`,
      compaction: () => JSON.stringify(event),
      notice: () => event.message,
      progress_note: () => `note: ${JSON.stringify(event.text)}`,
      reply: () => `reply: ${JSON.stringify(event.text)}`,
    }[event.type];
    return shown ? lead + shown().slice(0, 400) : "";
  };
  return events.map(line).filter(Boolean).join("\n");
}
