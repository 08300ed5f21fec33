import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { afterAll, expect, test } from "vitest";
import { listen } from "../../src/serve/http/listen.js";
import { openTestEngine } from "../support/engines.js";
import { rawGet, schemaFormat, served, serveEngine, user } from "./support.js";

const engine = await openTestEngine("local", "qwen3");
afterAll(() => engine.dispose());

/** The engine, with a prefill that lasts until `open` is called. */
function gated() {
  let open = () => {};
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  const tokenize = (text, special) => engine.tokenize(text, special);
  async function* generate(request) {
    await gate;
    yield* engine.generate(request);
  }
  return { slow: { info: engine.info, tokenize, generate }, open };
}

const saying = (value) => ({ response_format: schemaFormat({ const: value }) });

test("lists its model, and has OpenAI's errors for all else", async () => {
  const { client } = await serveEngine(engine);
  const { data } = await client.models.list();
  expect(data).toMatchObject([{ id: engine.info.model, object: "model", context_length: 32_768 }]);
  expect(await client.models.retrieve(data[0].id)).toEqual(data[0]);
  await expect(client.models.retrieve("other")).rejects.toMatchObject({ status: 404, code: "model_not_found" });
  await expect(client.embeddings.create({ input: "x" })).rejects.toMatchObject({ status: 404, code: "unknown_url" });
});

test("says that the model is loading", async () => {
  const { url, ask } = await served(undefined);
  expect((await fetch(new URL("/health", url))).status).toBe(503);
  await expect(ask()).rejects.toMatchObject({ status: 503, code: "model_loading" });
});

test("checks Host and Origin", async () => {
  const { url } = await serveEngine(engine, { origins: ["http://localhost:3000"] });
  const get = (headers) => rawGet(`${url}/models`, headers);
  for (const host of ["localhost:1", "[::1]:1", "127.0.0.1"]) expect((await get({ host })).status).toBe(200);
  for (const host of ["site.example", "127.0.0.1.site.example", "localhost.site.example:80"]) {
    expect(await get({ host })).toMatchObject({ status: 403, error: { code: "host_not_allowed" } });
  }
  for (const origin of ["https://site.example", "null", "http://localhost:3001"]) {
    expect(await get({ origin })).toMatchObject({ status: 403, error: { code: "origin_not_allowed" } });
  }
  const allowed = await fetch(`${url}/models`, { headers: { origin: "http://localhost:3000" } });
  expect(allowed.headers.get("access-control-allow-origin")).toBe("http://localhost:3000");
});

test("asks for its token, and binds no wider without one", async () => {
  const { url, ask, post } = await serveEngine(engine, { token: "sesame" });
  expect((await ask(saying(1))).choices[0].message.content).toBe("1");
  expect((await post()).status).toBe(401);
  const wrong = await rawGet(`${url}/models`, { authorization: "Bearer sesam" });
  expect(wrong).toMatchObject({ status: 401, error: { code: "invalid_api_key" } });
  await expect(listen({ host: "0.0.0.0", port: 0 })).rejects.toThrow(/CURB_SERVE_TOKEN/);
  await expect(served(undefined, { port: Number(new URL(url).port) })).rejects.toThrow(/in use.*--port/);
});

test("refuses malformed and oversized bodies", async () => {
  const { url } = await serveEngine(engine);
  const statusOf = async (body) => {
    const response = await fetch(`${url}/chat/completions`, { method: "POST", body, duplex: "half" });
    expect((await response.json()).error.type).toBe("invalid_request_error");
    return response.status;
  };
  const deep = `${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}`;
  const nested = `{"messages":[{"role":"user","content":"Hi."}],"tools":[{"type":"function","function":{"name":"a","parameters":${deep}}}]}`;
  for (const body of ["", "{", "[]", '{"messages":7}', nested]) expect(await statusOf(body)).toBe(400);
  const huge = " ".repeat(4 * 1024 ** 2 + 1);
  expect(await statusOf(huge)).toBe(413);
  expect(await statusOf(new Blob([huge]).stream())).toBe(413);
});

test.each([
  [true, ": ping\n\n"],
  [false, "\n"],
])("pings through a long prefill (stream: %s)", async (stream, ping) => {
  const { slow, open } = gated();
  const { post } = await serveEngine(slow, { pingMs: 10, patienceMs: 10 });
  let text = "";
  for await (const piece of (await post({ stream, ...saying("done") })).body.pipeThrough(new TextDecoderStream())) {
    text += piece;
    if (text.includes(ping + ping)) open();
  }
  if (stream) expect(text).toMatch(/done.*\[DONE\]\n\n$/s);
  else expect(JSON.parse(text).choices[0].message.content).toBe('"done"');
});

test.each([true, false])("a disconnect cancels, whether running or waiting (stream: %s)", async (stream) => {
  const { ask, inFlight, events, warnings } = await serveEngine(engine);
  const count = (type) => events.filter((event) => event.type === type).length;
  const clients = [new AbortController(), new AbortController()];
  for (const [index, { signal }] of clients.entries()) {
    ask({ stream, thinking_budget_tokens: "unbounded" }, { signal }).catch(() => {});
    await expect.poll(inFlight, { timeout: 20_000 }).toBe(index + 1);
  }
  for (const left of [1, 0]) {
    clients[left].abort();
    await expect.poll(inFlight, { timeout: 20_000 }).toBe(left);
  }
  expect([count("step_started"), count("llm_completion"), warnings]).toEqual([1, 0, []]);
  expect((await ask(saying(2))).choices[0].message.content).toBe("2");
});

test("serves in order of arrival, and turns away what is past the limit", async () => {
  const { slow, open } = gated();
  const { ask, inFlight } = await serveEngine(slow, { maxWaiting: 3 });
  const answered = [];
  const asked = [];
  for (const index of [0, 1, 2, 3]) {
    asked.push(ask(saying(index)).then(({ choices }) => answered.push(choices[0].message.content)));
    await expect.poll(inFlight, { timeout: 20_000 }).toBe(index + 1);
  }
  const refusal = await ask({ stream: true }).catch((error) => error);
  expect([refusal.status, refusal.code, refusal.headers.get("retry-after")]).toEqual([429, "queue_full", "5"]);
  open();
  await Promise.all(asked);
  expect(answered).toEqual(["0", "1", "2", "3"]);
});

test("50 clients at once each get their own answer or a 429, and memory returns", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const { ask, stream, inFlight } = await serveEngine(engine);
  // Were requests kept, these would add 10 MB a round.
  const metadata = { ballast: "x".repeat(200_000) };
  async function round(number) {
    const outcomes = await Promise.allSettled(
      Array.from({ length: 50 }, async (_, index) => {
        const own = `${number}-${index}`;
        const fields = { messages: [user(`I am ${own}.`)], thinking_budget_tokens: 64, metadata, ...saying(own) };
        const { choices } = await (index % 2 ? stream : ask)(fields);
        expect(JSON.parse(choices[0].message.content)).toBe(own);
      }),
    );
    const refusals = outcomes.filter(({ status }) => status === "rejected").map(({ reason }) => reason);
    expect(refusals.filter(({ status }) => status !== 429)).toEqual([]);
    expect(refusals.length).toBeLessThanOrEqual(17);
    expect(await inFlight()).toBe(0);
  }
  const heap = () => {
    collectGarbage();
    return process.memoryUsage().heapUsed / 1e6;
  };
  await round(0);
  const before = heap();
  await round(1);
  await round(2);
  await expect.poll(() => heap() - before, { timeout: 10_000, interval: 500 }).toBeLessThan(5);
});
