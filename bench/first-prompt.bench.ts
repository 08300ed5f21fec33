// The tokens of light's first prompt, with every built-in tool, in a repository whose listing is as long as one gets.
// It loads only the tokenizer of the model that is its first argument, or of SmolLM3.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { getLlama, LlamaLogLevel } from "node-llama-cpp";
import { agentFor } from "../src/assembly/create-agent.js";
import { findWeights, profileFor } from "../src/assembly/open-model.js";
import { prepareStart } from "../src/assembly/resume.js";
import type { Transcript } from "../src/core/transcript.js";
import type { TokenEngine } from "../src/engines/engine.js";
import { readChatTemplate } from "../src/engines/local/open.js";
import { GrammarModel } from "../src/models/grammar-model.js";
import { report } from "./report.js";

const GOAL = 1800;
const FILES = {
  ".agents/skills/release/SKILL.md": "---\nname: release\ndescription: Publishes a new version.\n---\nTag it.",
  ...Object.fromEntries(Array.from({ length: 38 }, (_, at) => [`src/module-${at}.ts`, ""])),
};

const folder = mkdtempSync(join(tmpdir(), "curb-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const cwd = join(folder, "project");
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(cwd, name)), { recursive: true });
  writeFileSync(join(cwd, name), text);
}
execFileSync("git", ["init", "--quiet"], { cwd });

const overrides = { cwd, model: process.argv[2] ?? "hf:HuggingFaceTB/SmolLM3-3B", scaffold: "light" } as const;
const start = await prepareStart({ overrides, env: { CURB_HOME: join(folder, "home") } });
const modelPath = await findWeights(start.config, { emit: () => {} });
const chatTemplate = await readChatTemplate(modelPath);
const llama = await getLlama({ build: "never", gpu: false, logLevel: LlamaLogLevel.error });
const vocabulary = await llama.loadModel({ modelPath, vocabOnly: true });

const stop = new AbortController();
let promptTokens = 0;
const engine: TokenEngine = {
  info: { kind: "local", model: "tokenizer", backend: "none", contextSize: 65_536, parallel: 1, chatTemplate },
  tokenize: async (text, special) => vocabulary.tokenize(text, special),
  generate({ prompt }) {
    promptTokens = prompt.length;
    stop.abort();
    throw stop.signal.reason;
  },
  fork: async () => engine,
  dispose: () => vocabulary.dispose(),
};
const model = await GrammarModel.create(engine, profileFor(start.config, chatTemplate), start.config);
const agent = await agentFor(model, start);
for await (const _ of agent.run("Add a --port flag.", { signal: stop.signal }));

const measure = (transcript: Transcript): Promise<number> => model.measure(transcript, new AbortController().signal);
const { preamble } = agent.transcript;
const head = await measure({ preamble, entries: [] });
for (const tool of preamble.tools) {
  const tools = preamble.tools.filter((other) => other !== tool);
  report(`  ${tool.name}`, head - (await measure({ preamble: { ...preamble, tools }, entries: [] })));
}
console.log(`The system prompt with its tools: ${head}`);
console.log(`The first prompt: ${promptTokens} (goal: under ${GOAL})`);
await agent.dispose();
if (promptTokens === 0 || promptTokens >= GOAL) process.exitCode = 1;
