// A search on a deterministic model, stopped at its Nth event by SIGKILL or as Ctrl-C stops it.
import { writeSync } from "node:fs";
import { agentFor } from "../../dist/assembly/create-agent.js";
import { prepareStart } from "../../dist/assembly/resume.js";

const { cwd, scaffold, resume, stopAt, how } = JSON.parse(process.argv[2]);
const edit = (path, old, text) => ({ name: "edit", args: { path, old, new: text } });
let samples = 0;

/** Guided, it writes only wrong code. Under light, it weakens the test. */
function answer({ action: { form }, transcript }) {
  if (form?.kind === "code") return { prose: `\`\`\`\n${form.start}(a, b) {\n  return ${++samples};\n}\n\`\`\`` };
  if (form) return { prose: form.options[0] };
  const hasActed = transcript.entries.some(({ role }) => role === "results");
  if (scaffold === "guided" && !hasActed) return { calls: [edit("calc.js", "a - b", "a * b")] };
  return hasActed ? { prose: "Done." } : { calls: [edit("test.sh", "a + b", "a - b")] };
}

const model = {
  info: { engine: "script", name: "script", profile: "plain", contextSize: 1e6 },
  measure: async () => 0,
  async *step(request) {
    yield { type: "step_started", step: request.step };
    const entry = { role: "assistant", prelude: "disabled", reasoning: "", prose: "", calls: [], ...answer(request) };
    return { entry, usage: {}, callIds: entry.calls.map(() => "1") };
  },
};

const overrides = { cwd, yes: true, scaffold, attempts: scaffold === "guided" ? 3 : 1, check: "sh test.sh" };
const agent = await agentFor(model, await prepareStart({ overrides }, { resume }));
const stopper = new AbortController();
let count = 0;
for await (const event of agent.run(resume ? undefined : "Fix add in calc.js.", { signal: stopper.signal })) {
  writeSync(1, `${JSON.stringify({ ...event, sessionId: agent.sessionId })}\n`);
  if (++count !== stopAt) continue;
  if (how === "kill") process.kill(process.pid, "SIGKILL");
  stopper.abort();
}
await agent.close();
