import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openChatModel } from "../../src/models/chat/open.js";
import { PREAMBLE, user } from "../support/conversation.js";
import { startLlamaServer } from "../support/llama-server.js";
import { startProxy } from "../support/proxy.js";
import { realTemplate } from "../support/templates.js";
import { writeThinker } from "../support/thinker.js";

export const CHAT = "/v1/chat/completions";
export const CONTEXT = 8192;
export const { signal } = new AbortController();

/** A real server on an endless thinker, with a real model's chat template. */
export async function startChatServer(template, { family = "qwen3", args = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "curb-template-"));
  const file = join(folder, "template.jinja");
  writeFileSync(file, realTemplate(template));
  try {
    const modelPath = await writeThinker(family);
    return await startLlamaServer({ modelPath, contextSize: CONTEXT, args: ["--chat-template-file", file, ...args] });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A model behind a proxy, both closed after the test. */
export async function connect(server, options = {}) {
  const proxy = await startProxy(server.url);
  onTestFinished(() => proxy.stop());
  const settings = { safetyMargin: 1024, expectedOutput: 512, seed: 1, emit: () => {} };
  const model = await openChatModel({ url: proxy.url, ...settings, ...options });
  onTestFinished(() => model.dispose());
  return {
    model,
    proxy,
    sent: (path = CHAT) => proxy.requests.filter((request) => request.path === path).map(({ body }) => body),
    /** Has the server get these fields in place of a completion's own. */
    override(fields) {
      proxy.intercept = ({ path, body }) => (path === CHAT ? { body: { ...body, ...fields } } : undefined);
    },
  };
}

export async function post(server, path, body) {
  return (await fetch(server.url + path, { method: "POST", body: JSON.stringify(body) })).json();
}

/**
 * Request fields that make the thinker write `text`, then `last`, on a ChatML template with no thought. They turn the
 * server's budget sampler to this use, so the output still passes through its parser.
 */
function dictating(text, last) {
  return {
    reasoning_budget_start_tag: "assistant\n",
    reasoning_budget_tokens: 0,
    reasoning_budget_message: text,
    reasoning_budget_end_tag: last,
  };
}

/** The whole output. Under "auto" the server's grammar rests while it is dictated. */
export const saying = (text) => ({ ...dictating(text, "<|im_end|>"), tool_choice: "auto" });

export const call = (name, args) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(args)}}\n</tool_call>`;

/** Opens one call, and leaves the rest of it to the thinker and the server's grammar. */
export const OPENING_A_CALL = { ...dictating("<tool_call>\n", "{"), parallel_tool_calls: false, max_tokens: 400 };

export async function takeStep(model, { entries = [user("Hi")], preamble = PREAMBLE, ...request } = {}) {
  const action = { tools: preamble.tools, prose: true };
  const steps = model.step({ step: 1, transcript: { preamble, entries }, action, signal, ...request });
  const events = [];
  for (;;) {
    const { done, value } = await steps.next();
    if (done)
      return {
        ...value,
        events,
        warnings: events.filter(({ type }) => type === "notice").map(({ message }) => message),
      };
    events.push(value);
  }
}
