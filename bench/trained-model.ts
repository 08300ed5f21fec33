// What the benchmarks on a trained model share. The model is the program's first argument, or the default one.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getLlama, type LlamaContextSequence, LlamaLogLevel } from "node-llama-cpp";
import { delegateSpec } from "../src/agent/subagents/delegate.js";
import { BUILTIN_AGENT_TYPES } from "../src/agent/subagents/types.js";
import { findWeights, profileFor } from "../src/assembly/open-model.js";
import { chooseScaffold } from "../src/coding/scaffold.js";
import { loadConfig } from "../src/config/load.js";
import type { ToolSpec } from "../src/core/calls.js";
import type { Entry } from "../src/core/transcript.js";
import type { GenerateRequest, TokenEngine } from "../src/engines/engine.js";
import { openLocalEngine, readChatTemplate } from "../src/engines/local/open.js";
import { GrammarModel } from "../src/models/grammar-model.js";
import type { StepRequest, StepResult } from "../src/models/model.js";
import type { Budget } from "../src/thinking/setting.js";
import { builtinTools } from "../src/tools/builtin.js";
import { replySpec } from "../src/tools/reply.js";

const CONTEXT = 4096;
export const ONCE = { time: 0, iterations: 1, warmup: false, throws: true };

const config = loadConfig({ overrides: { model: process.argv[2], seed: 1 } });
export const modelPath = await findWeights(config, { emit: () => {} });
export const profile = profileFor(config, await readChatTemplate(modelPath));
export const TOOLS = [
  ...builtinTools({ escapeFlag: profile.calls.rawStrings, terse: true }),
  delegateSpec(BUILTIN_AGENT_TYPES),
  replySpec,
];

const stateCacheDir = mkdtempSync(join(tmpdir(), "curb-bench-"));
process.on("exit", () => rmSync(stateCacheDir, { recursive: true }));

export function openEngine(): Promise<TokenEngine> {
  return openLocalEngine({ modelPath, contextSize: CONTEXT, stateCacheDir, threads: config.threads, emit: () => {} });
}

/** node-llama-cpp alone. Flash attention is as curb sets it, or a ratio would measure that too. */
export async function openBareSequence(): Promise<LlamaContextSequence> {
  const llama = await getLlama({ build: "never", logLevel: LlamaLogLevel.error });
  const model = await llama.loadModel({ modelPath, defaultContextFlashAttention: llama.gpu ? "auto" : false });
  const threads = config.threads ?? llama.cpuMathCores;
  return (await model.createContext({ contextSize: CONTEXT, threads })).getSequence();
}

export function request(entries: readonly Entry[], thinking: Budget, tools: readonly ToolSpec[] = TOOLS): StepRequest {
  const transcript = {
    preamble: { system: chooseScaffold("guided").systemPrompt, tools, date: "2026-01-01" },
    entries,
  };
  return {
    step: 1,
    transcript,
    action: { tools, prose: false },
    thinking,
    signal: new AbortController().signal,
  };
}

export function task(text: string): Entry {
  return { role: "user", text, preface: "Files in the current directory:\nREADME.md\nmain.py\nutil.py" };
}

/** A model on `engine` whose every request passes through `change` first. */
export function modelThrough(
  engine: TokenEngine,
  change: (sent: GenerateRequest) => GenerateRequest = (sent) => sent,
  contextSize = CONTEXT,
): Promise<GrammarModel> {
  const generate: TokenEngine["generate"] = (sent) => engine.generate(change(sent));
  const info = { ...engine.info, contextSize };
  const tokenize: TokenEngine["tokenize"] = (text, special) => engine.tokenize(text, special);
  return GrammarModel.create({ info, generate, tokenize, fork: engine.fork, dispose: engine.dispose }, profile, config);
}

/** Takes a step, and says how long its first token took and how long the rest. */
export async function timeStep(
  model: GrammarModel,
  step: StepRequest,
): Promise<StepResult & { firstMs: number; restMs: number }> {
  const started = performance.now();
  const times: number[] = [];
  const stream = model.step(step);
  let next = await stream.next();
  for (; !next.done; next = await stream.next()) if (next.value.type.endsWith("_delta")) times.push(performance.now());
  const [first = started, last = started] = [times[0], times.at(-1)];
  return { ...next.value, firstMs: first - started, restMs: last - first };
}
