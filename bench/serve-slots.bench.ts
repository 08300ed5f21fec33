/** Usage: npx tsx bench/serve-slots.bench.ts [MODEL] [TOKENS]. Four clients on four slots, through curb and directly. */

import OpenAI from "openai";
import { findWeights, openModel } from "../src/assembly/open-model.js";
import { loadConfig } from "../src/config/load.js";
import { listen } from "../src/serve/http/listen.js";
import { ModelBackend } from "../src/serve/model/model-backend.js";
import { startLlamaServer } from "../test/support/llama-server.js";
import { report } from "./report.js";

const CLIENTS = 4;
const ROUNDS = 3;
// A trained one: a stand-in ends its answers after a few tokens, so only the cost of a request would show.
const modelPath = await findWeights(loadConfig({ overrides: { model: process.argv[2] } }), { emit: () => {} });
const tokens = Number(process.argv[3] ?? 64);

const server = await startLlamaServer({ modelPath, contextSize: 2048, slots: CLIENTS });
const config = loadConfig({ overrides: { server: server.url, context: 2048, thinking: "off" } });
const model = await openModel(config, { emit: () => {}, peers: true });
const listener = await listen({ host: "127.0.0.1", port: 0, origins: [], maxWaiting: CLIENTS, warn: console.error });
listener.serve(new ModelBackend(model, config, () => {}));

/** Tokens generated a second. Each client keeps asking until it has its share, so that all four stay busy. */
async function throughput(baseURL: string, share: number): Promise<number> {
  // llama-server hangs up after a stream, which would fail the next request on that connection.
  const client = new OpenAI({ baseURL, apiKey: "unused", maxRetries: 0, defaultHeaders: { connection: "close" } });
  const sampling = { temperature: 0.7, top_k: 20, top_p: 0.8, min_p: 0, presence_penalty: 0 };
  const started = performance.now();
  const generate = async (index: number): Promise<void> => {
    for (let left = share; left > 0; ) {
      const { usage } = await client.chat.completions
        .stream({
          model: "any",
          messages: [{ role: "user", content: `${index}: write a very long story about ${index + 2} sailors.` }],
          max_tokens: left,
          stream_options: { include_usage: true },
          ...{ ...sampling, chat_template_kwargs: { enable_thinking: false } },
        })
        .finalChatCompletion();
      left -= Math.max(1, usage?.completion_tokens ?? 0);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, (_, index) => generate(index)));
  return (CLIENTS * share * 1000) / (performance.now() - started);
}

const arms = { directly: `${server.url}/v1`, "through curb": listener.url };
const ratios: number[] = [];
for (let round = 1; round <= ROUNDS; round++) {
  const speeds: number[] = [];
  for (const [name, url] of Object.entries(arms)) {
    // The two write different prompts, so each first reads its own.
    await throughput(url, 1);
    speeds.push(await throughput(url, tokens));
    report(`round ${round}, ${name} (tokens/s)`, speeds.at(-1) as number);
  }
  ratios.push((speeds[1] as number) / (speeds[0] as number));
}
report("through curb / directly, median", ratios.sort((a, b) => a - b)[(ROUNDS - 1) / 2] as number, "at least 0.9");

await listener.close();
await model.dispose();
await server.stop();
