import { request } from "node:http";
import { text } from "node:stream/consumers";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { profileFor } from "../../src/assembly/open-model.js";
import { prepareStart } from "../../src/assembly/resume.js";
import { GrammarModel } from "../../src/models/grammar-model.js";
import { AgentBackend } from "../../src/serve/agent-backend.js";
import { listen } from "../../src/serve/http/listen.js";
import { ModelBackend } from "../../src/serve/model/model-backend.js";
import { scripted } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";

export const WEATHER = {
  type: "function",
  function: {
    name: "weather",
    description: "The forecast.",
    strict: true,
    parameters: {
      type: "object",
      properties: { city: { enum: ["Oslo", "Lima"] }, days: { type: "integer", maximum: 7 } },
      required: ["city"],
      additionalProperties: false,
    },
  },
};
export const CLOCK = { type: "function", function: { name: "clock" } };
export const user = (content) => ({ role: "user", content });
export const schemaFormat = (schema) => ({ type: "json_schema", json_schema: { name: "it", schema } });

/** A server on a free port, and the official client for it. */
export async function served(backend, options = {}) {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const listener = await listen({ host: "127.0.0.1", port: 0, origins: [], maxWaiting: 32, warn, ...options });
  onTestFinished(() => listener.close());
  if (backend) listener.serve(backend);
  const { url } = listener;
  const client = new OpenAI({ baseURL: url, apiKey: options.token ?? "unused", maxRetries: 0 });
  const body = (fields) => ({ model: "any", messages: [user("Hi.")], ...fields });
  return {
    url,
    client,
    warnings,
    ask: (fields, callOptions) => client.chat.completions.create(body(fields), callOptions),
    post: (fields) => fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify(body(fields)) }),
    inFlight: async () => (await (await fetch(new URL("/health", url))).json()).requests,
    async stream(fields) {
      const chunks = [];
      const stream = client.chat.completions.stream(body({ stream_options: { include_usage: true }, ...fields }));
      for await (const chunk of stream) chunks.push(chunk);
      const deltas = (key) => chunks.map(({ choices }) => choices[0]?.delta[key]).filter(Boolean);
      return { chunks, deltas, ...(await stream.finalChatCompletion()) };
    },
  };
}

/** Serves a real engine. With `scripts`, its generations follow those. */
export async function serveEngine(realEngine, { scripts, agent, files, settings, ...options } = {}) {
  const cwd = tempFolder(files);
  const overrides = { scaffold: "light", actionRule: "by-state", cwd, seed: 1, thinking: "off", ...settings };
  const start = await prepareStart({ overrides, env: { CURB_HOME: tempFolder() } });
  const engine = scripts ? scripted(realEngine, scripts) : realEngine;
  const model = await GrammarModel.create(engine, profileFor(start.config, engine.info.chatTemplate), start.config);
  const events = [];
  const show = (event) => void (event.type.endsWith("_delta") || events.push(event));
  const backend = agent ? new AgentBackend(model, start, show) : new ModelBackend(model, start.config, show);
  return { ...(await served(backend, options)), cwd, store: start.store, events, requests: engine.requests };
}

/** Unlike fetch, this can set Host. */
export function rawGet(url, headers) {
  return new Promise((resolve, reject) => {
    const answered = async (response) => resolve({ status: response.statusCode, ...JSON.parse(await text(response)) });
    request(url, { headers }, answered).on("error", reject).end();
  });
}
