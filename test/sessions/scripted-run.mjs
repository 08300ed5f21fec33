// The real loop, tools and log on a deterministic model: turn after turn of commands, until it is killed.
import { writeSync } from "node:fs";
import { agentFor } from "../../dist/assembly/create-agent.js";
import { prepareStart } from "../../dist/assembly/resume.js";

const [cwd, id] = process.argv.slice(2);

const model = {
  info: { engine: "script", name: "script", profile: "plain", contextSize: 1e6 },
  measure: async () => 0,
  async *step({ step, transcript }) {
    yield { type: "step_started", step };
    const position = transcript.entries.length;
    const command = (part) => ({ name: "shell", args: { command: `echo ${position}-${part} | tee -a ran` } });
    const calls = step < 2 ? [command("a"), command("b")] : [{ name: "reply", args: { text: "Done." } }];
    return {
      entry: { role: "assistant", prelude: "disabled", reasoning: "", prose: "", calls },
      usage: {},
      callIds: calls.map((_, at) => `${position}-${at}`),
    };
  },
};

const agent = await agentFor(model, await prepareStart({ overrides: { cwd, yes: true } }, { resume: id || undefined }));
for (;;) {
  const { entries } = agent.transcript;
  const unfinished = entries.length > 0 && entries.at(-1).role !== "assistant";
  const message = unfinished ? undefined : `Message ${entries.length}`;
  // A turn's first event says that its message was accepted.
  for await (const event of agent.run(message)) {
    writeSync(
      1,
      `${JSON.stringify(event.type === "session_started" || event.type === "step_started" ? { ...event, accepted: message } : event)}\n`,
    );
  }
}
