// Runs pi, found through PATH, against a llama-server: the reply goes to stdout, and a transcript to stderr.
// Usage: node pi.mjs SERVER STATE_FOLDER SEED on|off|BUDGET [PROMPT]. With no prompt it only warms the server's cache.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [server, state, seed, thinking, prompt] = process.argv.slice(2);
const warming = prompt === undefined;
const budget = Number(thinking) || undefined;
const contextWindow = (await (await fetch(`${server}/props`)).json()).default_generation_settings.n_ctx;

// What pi's own llama.cpp provider, which takes only routers, sets for a template that reads enable_thinking.
const compat = {
  supportsStore: false,
  supportsDeveloperRole: false,
  supportsReasoningEffort: false,
  supportsStrictMode: false,
  maxTokensField: "max_tokens",
  thinkingFormat: "qwen-chat-template",
  ...(budget && { thinkingTokenBudgetField: "thinking_budget_tokens" }),
};
// The sampling of curb's arms.
const sampling = { temperature: 0.2, top_p: 0.95, top_k: 20, min_p: 0, seed: Number(seed) };
const samplingParams = { ...sampling, ...(warming && { max_tokens: 1 }) };
const models = [{ id: "model", reasoning: true, contextWindow, maxTokens: contextWindow, compat, samplingParams }];
const save = (name, content) => writeFileSync(join(state, name), JSON.stringify(content));
save("models.json", {
  providers: { bench: { baseUrl: `${server}/v1`, api: "openai-completions", apiKey: "none", models } },
});
save("settings.json", {
  enableAnalytics: false,
  // A CPU may take longer than pi's five minutes over a prompt.
  httpIdleTimeoutMs: 0,
  ...(budget && { thinkingBudgets: { medium: budget } }),
  // pi takes a very short answer at the length limit for a full context.
  ...(warming && { compaction: { enabled: false } }),
});

const flags = "--mode json --no-session --no-context-files --no-skills --provider bench --model model".split(" ");
const pi = spawn("pi", [...flags, "--thinking", thinking === "off" ? "off" : "medium", "--", prompt ?? "Hello."], {
  env: { ...process.env, PI_CODING_AGENT_DIR: state, PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1" },
  stdio: ["ignore", "pipe", "inherit"],
});
const closed = once(pi, "close").catch((error) => {
  console.error(`Cannot start pi (${error.message}): put it on PATH`);
  process.exit(1);
});

const textOf = ({ content }) => content.map(({ text }) => text ?? "").join("");
let last;
for await (const line of createInterface({ input: pi.stdout })) {
  const { type, message, assistantMessageEvent: update, toolName } = JSON.parse(line);
  // As it comes, so that a timeout leaves what happened.
  if (update?.type.endsWith("_start")) process.stderr.write(`\n[${update.type.replace("_start", "")}] `);
  if (update?.delta) process.stderr.write(update.delta);
  if (type === "tool_execution_start") console.error(`[runs ${toolName}]`);
  if (type !== "message_end") continue;
  if (message.role === "toolResult") console.error(textOf(message));
  if (message.role !== "assistant") continue;
  last = message;
  const { input, cacheRead, output } = message.usage;
  console.error(`\n[tokens: ${cacheRead} cached, ${input} read, ${output} generated]`);
}
const [code] = await closed;
if (last?.errorMessage) console.error(last.errorMessage);
if (last) console.log(textOf(last));
// As in pi's print mode.
process.exitCode = code === 0 && last && !["error", "aborted"].includes(last.stopReason) ? 0 : 1;
