import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { Agent, request } from "undici";
import { beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { CurbError, UsageError } from "../../src/core/errors.js";
import type { NoticeEvent } from "../../src/core/progress.js";
import { ConnectionLostError, type TokenEngine } from "../../src/engines/engine.js";
import { openServerEngine } from "../../src/engines/server/open.js";
import type { ServerOptions } from "../../src/engines/server/options.js";
import { generateAll } from "../support/engines.js";
import { freePort, type LlamaServer, startLlamaServer } from "../support/llama-server.js";
import { type Fault, startProxy, type TestProxy } from "../support/proxy.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";

const KEY = "sesame-123";

let server: LlamaServer;
let proxy: TestProxy;
let notices: NoticeEvent[];
beforeAll(async () => {
  server = await startLlamaServer({
    modelPath: await writeThinker("qwen3"),
    contextSize: 25_088,
    args: ["--api-key", KEY],
  });
  return () => server.stop();
});
beforeEach(async () => {
  notices = [];
  proxy = await startProxy(server.url);
  return () => proxy.stop();
});

async function open(options: Partial<ServerOptions> = {}): Promise<TokenEngine> {
  const engine = await openServerEngine({ url: proxy.url, apiKey: KEY, emit: (n) => notices.push(n), ...options });
  onTestFinished(() => engine.dispose());
  return engine;
}

async function openWith(fault: Fault): Promise<TokenEngine> {
  const engine = await open();
  proxy.intercept = () => fault;
  return engine;
}

it("uses the smaller of the configured context and the slot's, aloud", async () => {
  expect((await open({ contextSize: 100_000 })).info.contextSize).toBe(25_088);
  expect(notices[0]).toMatchObject({ level: "warning", message: expect.stringMatching(/25088.*100000/) });
  expect((await open({ contextSize: 1000 })).info.contextSize).toBe(1000);
  expect(notices.at(-1)?.message).toMatch(/^Running thinker-qwen3 on llama-server \S+ at http.*context 1000/);
});

it("checks the model and makes one request a generation, under a proxy's path prefix", async () => {
  proxy.intercept = ({ path }) => ({ path: path.replace(/^\/llm/, "") });
  await generateAll(await open({ url: `${proxy.url.replace("http://", "")}/llm/v1/` }));
  expect(proxy.requests.map(({ path }) => path)).toEqual(
    ["props", "v1/models", "tokenize", "props", "v1/models", "completion"].map((route) => `/llm/${route}`),
  );
});

it("waits through 503s and says so once a request, at the start and later", async () => {
  proxy.intercept = () => (proxy.requests.length % 3 ? { respond: { status: 503 } } : {});
  expect((await generateAll(await open())).tokens).toHaveLength(20);
  expect(notices.map(({ message }) => message.includes("503"))).toEqual([true, true, true, false, true, true, true]);
});

it("stops waiting for a 503 when aborted", async () => {
  proxy.intercept = () => ({ respond: { status: 503 } });
  const controller = new AbortController();
  const opening = open({ signal: controller.signal, emit: () => controller.abort(new Error("stop")) });
  await expect(opening).rejects.toThrow(/^stop$/);
});

describe("the API key", () => {
  it("is asked for by name when missing or wrong", async () => {
    await expect(open({ apiKey: undefined })).rejects.toThrow(/needs an API key.*CURB_API_KEY/);
    await expect(open({ apiKey: "wrong-key" })).rejects.toThrow(/^(?!.*wrong-key).*refused.*CURB_API_KEY/);
    await expect(open({ apiKey: "two\nlines" })).rejects.toThrow(UsageError);
  });

  it("follows no redirect", async () => {
    const elsewhere = await startProxy(server.url);
    onTestFinished(() => elsewhere.stop());
    proxy.intercept = () => ({ respond: { status: 307, headers: { location: `${elsewhere.url}/props` } } });
    await expect(open()).rejects.toThrow(`redirects to ${elsewhere.url}`);
    expect(elsewhere.requests).toEqual([]);
  });

  it("is kept out of an error that echoes it", async () => {
    const body = JSON.stringify({ error: { message: `bad\n\u001b[2Jheader ${KEY}` } });
    await expect(generateAll(await openWith({ respond: { status: 400, body } }))).rejects.toThrow(
      "bad [2Jheader [key]",
    );
  });
});

it.each([
  { status: 200, body: "<html></html>" },
  { status: 200, body: '{"models":[]}' },
  { status: 404, body: "404 page not found" },
  { status: 404, body: '{"error":{"message":"Unknown endpoint"}}' },
])("tells that %o is not llama-server", async (respond) => {
  proxy.intercept = () => ({ respond });
  await expect(open()).rejects.toThrow(/is not a llama-server.*--server/);
});

it("names a port where nothing listens", async () => {
  await expect(open({ url: `127.0.0.1:${await freePort()}` })).rejects.toThrow(/ECONNREFUSED.*--server/);
});

it.each<Fault>([
  { cutAfterEvents: 0 },
  { cutAfterEvents: 6 },
  { cutAfterEvents: 6, endWith: "" },
  { cutAfterEvents: 6, endWith: 'data: {"content":"ha' },
  { respond: { status: 502 } },
])("takes %o for a lost connection, and then works again", async (fault) => {
  const engine = await openWith(fault);
  await expect(generateAll(engine)).rejects.toThrow(ConnectionLostError);
  proxy.intercept = () => undefined;
  expect((await generateAll(engine)).tokens).toHaveLength(20);
});

it("goes on with a turn whose connection is lost after a tool and in mid-stream, and reruns no tool", async () => {
  const reply = callText("reply", { text: "ok" });
  const { run, read } = await scriptedAgent(await open(), [
    callText("shell", { command: "echo x >> log" }),
    reply,
    reply,
  ]);
  const faults = new Map([
    ["/tokenize", { cutAfterEvents: 0 }],
    ["/completion", { cutAfterEvents: 6 }],
  ]);
  proxy.intercept = ({ path }) => {
    if (!proxy.requests.slice(0, -1).some((earlier) => earlier.path === "/completion")) return undefined;
    const fault = faults.get(path);
    faults.delete(path);
    return fault;
  };
  const { of, end } = await run();
  expect([end.reason, faults.size, read("log")]).toEqual(["reply", 0, "x\n"]);
  expect(of("step_started").map(({ step }) => step)).toEqual([1, 2, 2]);
});

it("takes a cut answer to tokenize for a lost connection", async () => {
  await expect((await openWith({ cutAfterEvents: 0 })).tokenize("a", false)).rejects.toThrow(ConnectionLostError);
});

it("reports an error in mid-stream as one not worth retrying", async () => {
  const endWith = 'data: {"error":{"code":500,"message":"Compute error."}}\n\n';
  const error = await generateAll(await openWith({ cutAfterEvents: 6, endWith })).catch((error) => error);
  expect(error.constructor).toBe(CurbError);
  expect(error.message).toContain("Compute error");
});

it("reports a prefill even if the server sends no progress", async () => {
  const engine = await open();
  proxy.intercept = ({ body }) => ({ body: { ...body, return_progress: false } });
  expect((await generateAll(engine)).events[0]).toEqual({ type: "prefill", done: 2, total: 2, cached: 0 });
});

describe.each(["before", "after"])("silence %s the headers", (when) => {
  const silenceUntil = (wait: () => Promise<unknown>) => async (): Promise<Fault> => {
    if (when === "before") await wait();
    return when === "before" ? {} : { beforeBody: wait };
  };

  it("may last an hour", async () => {
    // undici keeps a clock of its own, which fake timers don't reach.
    const clock: { tick(ms: number): void } = createRequire(import.meta.url)("undici/lib/util/timers.js");
    const engine = await open();
    proxy.intercept = silenceUntil(async () => {
      for (let turn = 0; turn < 10; turn++) clock.tick(await setImmediate(360_000));
    });
    expect((await generateAll(engine)).tokens).toHaveLength(20);

    const withDefaults = request(`${proxy.url}/health`, { dispatcher: new Agent() }).then(({ body }) => body.text());
    await expect(withDefaults).rejects.toThrow(when === "before" ? "Headers Timeout" : "Body Timeout");
  });

  it("is ended at once by an abort", async () => {
    const engine = await open();
    const controller = new AbortController();
    const forever = vi.fn(() => new Promise(() => {}));
    proxy.intercept = silenceUntil(forever);
    const generating = generateAll(engine, { signal: controller.signal });
    await vi.waitFor(() => expect(forever).toHaveBeenCalled(), 10_000);
    controller.abort(new Error("stop"));
    await expect(generating).rejects.toThrow(/^stop$/);
  });
});
