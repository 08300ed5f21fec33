/** Usage: npx tsx bench/serve.bench.ts [MODEL]. One short step of a trained model, through the server. */

import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { Bench } from "tinybench";
import { openModel } from "../src/assembly/open-model.js";
import { loadConfig } from "../src/config/load.js";
import type { StepEvent } from "../src/core/events.js";
import type { Model, StepResult } from "../src/models/model.js";
import { listen } from "../src/serve/http/listen.js";
import { ModelBackend } from "../src/serve/model/model-backend.js";
import { median, report } from "./report.js";

const config = loadConfig({ overrides: { model: process.argv[2], context: 4096, seed: 1 } });
const model = await openModel(config, { emit: () => {} });
const events: StepEvent[] = [];
let result!: StepResult;
let isReplaying = false;

// A step's own time varies by more than 2%. Replayed, it takes none, and what is left is the server and the client.
const recorder: Model = Object.assign(Object.create(null), {
  // Room for the replayed prompts. The one real step is far shorter than the real context.
  info: { ...model.info, contextSize: 65_536, parallel: 1 },
  measure: model.measure.bind(model),
  async *step(request) {
    if (isReplaying) yield* events;
    else {
      events.length = 0;
      const step = model.step(request);
      let next = await step.next();
      for (; !next.done; next = await step.next()) {
        events.push(next.value);
        yield next.value;
      }
      result = next.value;
    }
    return result;
  },
} satisfies Partial<Model>);

const listener = await listen({ host: "127.0.0.1", port: 0, origins: [], maxWaiting: 1, warn: console.error });
listener.serve(new ModelBackend(recorder, { ...config, thinking: 64 }, () => {}));
const client = new OpenAI({ baseURL: listener.url, apiKey: "unused", maxRetries: 0 });
const parameters = { type: "object", properties: { city: { enum: ["Oslo", "Lima"] } }, required: ["city"] };
const question = {
  model: "any",
  messages: [{ role: "user", content: "Will it rain in Oslo?" }],
  tools: [{ type: "function", function: { name: "weather", parameters } }],
  tool_choice: "required",
  parallel_tool_calls: false,
} satisfies OpenAI.ChatCompletionCreateParams;
const streamed = () => client.chat.completions.stream(question).finalChatCompletion();

// Reads the prompt, so that the timed step is the shortest kind: one that only generates.
await client.chat.completions.create({ ...question, max_tokens: 1 });
const real = new Bench({ time: 0, iterations: 1, warmup: false, throws: true }).add("real", streamed, { async: true });
await real.run();
const { durationMs, completionTokens } = result.usage;
report(`a step of ${completionTokens} tokens (s)`, durationMs / 1000);
report("its request, outside the step (% of the step)", (100 * median(real, "real")) / durationMs - 100, "under 2");

isReplaying = true;
const anthropic = new Anthropic({ baseURL: new URL(listener.url).origin, apiKey: "unused", maxRetries: 0 });
const input = [{ role: "user" as const, content: "Will it rain in Oslo?" }];
const asMessages = {
  model: "any",
  max_tokens: 999,
  messages: input,
  tools: [{ name: "weather", input_schema: { ...parameters, type: "object" as const } }],
};
const asResponses = { input, tools: [{ type: "function" as const, name: "weather", parameters, strict: false }] };
// About what Claude Code and Codex send at their first step. Only the server reads it, since the step is replayed.
const instructions = "Follow the conventions of the code around you. ".repeat(1000);
const replays = new Bench({ time: 0, iterations: 30, warmupTime: 0, warmupIterations: 3, throws: true })
  .add("chat, streamed", streamed, { async: true })
  .add("chat, whole", () => client.chat.completions.create(question), { async: true })
  .add("Messages, 47 KB", () => anthropic.messages.stream({ ...asMessages, system: instructions }).finalMessage(), {
    async: true,
  })
  .add("Responses, 47 KB", () => client.responses.stream({ ...asResponses, instructions }).finalResponse(), {
    async: true,
  });
await replays.run();
for (const { name } of replays.tasks) {
  report(`server and client, ${name} (ms)`, median(replays, name));
  report(`server and client, ${name} (% of the step)`, (100 * median(replays, name)) / durationMs, "under 2");
}

await listener.close();
await model.dispose();
