// Ten scripted steps of each real client, on a real engine.
// Usage: sh scripts/with-clients.sh npx tsx bench/clients.bench.ts [CLIENT...]

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { LlmCompletionEvent } from "../src/core/events.js";
import type { TokenEngine } from "../src/engines/engine.js";
import { GrammarModel } from "../src/models/grammar-model.js";
import { QWEN_JSON } from "../src/profiles/qwen-think.js";
import { listen } from "../src/serve/http/listen.js";
import { ModelBackend } from "../src/serve/model/model-backend.js";
import { AGENTS } from "../test/clients/agents.js";
import { openTestEngine, scriptGrammar } from "../test/support/engines.js";
import { report } from "./report.js";

const SETTINGS = { thinking: 256, safetyMargin: 1024, expectedOutput: 512, handOff: false } as const;
const THOUGHT = `${"I will take the next step of the task. ".repeat(5)}</think>\n\n`;

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(AGENTS);
for (const name of names) {
  if (!Object.hasOwn(AGENTS, name))
    throw new Error(`There is no client "${name}": use ${Object.keys(AGENTS).join(", ")}.`);
  const { run, write, read } = AGENTS[name as keyof typeof AGENTS];
  const cwd = mkdtempSync(join(tmpdir(), "curb-bench-"));
  const calls = Array.from({ length: 9 }, (_, step) => {
    const file = `note-${Math.floor(step / 2)}.txt`;
    const [tool, args] = step % 2 ? read(cwd, file) : write(cwd, file, `Line ${step} of the notes. `.repeat(10));
    return `<tool_call>\n${JSON.stringify({ name: tool, arguments: args })}\n</tool_call>`;
  });
  const actions = [...calls, "Done."];
  const engine = await openTestEngine("server", "qwen3", { contextSize: 65_536 });
  const scripted: TokenEngine = {
    ...engine,
    generate: (request) => engine.generate({ ...request, grammar: scriptGrammar(THOUGHT + actions.shift()) }),
  };
  const steps: LlmCompletionEvent[] = [];
  const listener = await listen({ host: "127.0.0.1", port: 0, origins: [], maxWaiting: 4, warn: console.error });
  const model = await GrammarModel.create(scripted, QWEN_JSON, SETTINGS);
  listener.serve(new ModelBackend(model, SETTINGS, (event) => event.type === "llm_completion" && steps.push(event)));
  // The stand-in has about a token for each character, which a client would take for a reason to compact.
  const { code, stderr } = await run({ url: listener.url, contextSize: 262_144, hasToken: true }, "Keep notes.", {
    cwd,
  });
  await listener.close();
  await engine.dispose();
  rmSync(cwd, { recursive: true });
  if (code !== 0 || steps.length !== 10) throw new Error(`${name} took ${steps.length} steps:\n${stderr}`);

  const evaluated = steps.reduce((sum, { promptTokens, cachedTokens }) => sum + promptTokens - cachedTokens, 0);
  const [first, last] = [steps[0], steps[9]] as [LlmCompletionEvent, LlmCompletionEvent];
  const generated = steps.slice(0, -1).reduce((sum, { completionTokens }) => sum + completionTokens, 0);
  console.log(`${name}: the prompt grew from ${first.promptTokens} to ${last.promptTokens} tokens`);
  report(`${name}, prompt tokens evaluated / final prompt`, evaluated / last.promptTokens, "at most 1.05");
  report(`${name}, with the tokens generated`, (evaluated + generated) / last.promptTokens, "at most 1.05");
}
