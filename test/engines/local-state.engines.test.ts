import { EventEmitter, once } from "node:events";
import { copyFile, mkdtemp, readdir, readFile, rm, truncate, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { forgetConversations, openLocalEngine } from "../../src/engines/local/open.js";
import { PrefixCache } from "../../src/engines/local/state/prefix-cache.js";
import { WorkQueue } from "../../src/engines/local/work-queue.js";
import { type Generated, generateAll, openTestEngine } from "../support/engines.js";
import { writeThinker } from "../support/thinker.js";
import { SLIDING_WINDOW } from "../support/thinker-layers.js";

const SHARED: number[] = Array(700).fill(97);

let directory: string;
beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), "curb-state-"));
});
afterEach(() => rm(directory, { recursive: true }));

async function runFresh(modelPath: string, shared = SHARED, stateCacheDir = directory): Promise<Generated> {
  const engine = await openLocalEngine({ modelPath, stateCacheDir, threads: 1, gpu: "off", emit: () => {} });
  const generated = await generateAll(engine, { prompt: [...shared, 98, 99], sharedPrefix: shared.length });
  await engine.dispose();
  await forgetConversations(stateCacheDir);
  return generated;
}

describe("a shared prefix", async () => {
  const model = await writeThinker("qwen3");

  it.each(["attention", "recurrent", "window"] as const)("is restored by a later engine (%s)", async (memory) => {
    const modelPath = await writeThinker("qwen3", { memory });
    const [cold, warm] = [await runFresh(modelPath), await runFresh(modelPath)];
    expect([cold.cached, warm.cached]).toEqual([0, SHARED.length]);
    expect(warm.text).toBe(cold.text);
  });

  it("is not used for other tokens, or once the model file has changed", async () => {
    const copy = join(directory, "model.gguf");
    await copyFile(model, copy);
    await runFresh(copy);
    expect((await runFresh(copy, SHARED.with(5, 98))).cached).toBe(0);
    await copyFile(await writeThinker("qwen3", { favour: "bytes" }), copy);
    expect((await runFresh(copy)).cached).toBe(0);
  });

  it.each([
    ["cut short", (path: string) => truncate(path, 5000)],
    ["changed in one value", async (path: string) => writeFile(path, (await readFile(path)).fill(7, 100_000, 100_001))],
  ])("is evaluated and saved again if its file is %s", async (_name, damage) => {
    await runFresh(model);
    for (const name of await readdir(directory)) await damage(join(directory, name));
    expect((await runFresh(model)).cached).toBe(0);
    expect((await runFresh(model)).cached).toBe(SHARED.length);
  });

  it("costs only time if the cache can't be written", async () => {
    await writeFile(join(directory, "file"), "");
    expect((await runFresh(model, SHARED, join(directory, "file", "cache"))).tokens).toHaveLength(20);
  });
});

describe("the prefix cache", () => {
  const write = (path: string): Promise<void> => writeFile(path, "1234567890");
  const holds = async (cache: PrefixCache, token: number): Promise<boolean> => {
    const paths: string[] = [];
    await cache.restore([token], async (path) => paths.push(path));
    return paths.length > 0;
  };

  it("evicts the entry used longest ago, and no file of anyone else's", async () => {
    const cache = new PrefixCache({ directory, identity: "model" }, 25);
    await write(join(directory, "notes.txt"));
    await cache.save([1], write);
    await cache.save([2], write);
    for (const name of await readdir(directory)) await utimes(join(directory, name), 1, 1);
    await holds(cache, 1);
    await cache.save([3], write);
    expect(await Promise.all([1, 2, 3].map((token) => holds(cache, token)))).toEqual([true, false, true]);
    expect(await readdir(directory)).toContain("notes.txt");
  });

  it("leaves nothing of a write that failed", async () => {
    await new PrefixCache({ directory, identity: "model" }).save([1], (path) =>
      write(path).then(() => Promise.reject(new Error())),
    );
    expect(await readdir(directory)).toEqual([]);
  });
});

it("does not rewind to a position whose sliding window is partly gone", async () => {
  const engine = await openTestEngine("local", "qwen3", { memory: "window", contextSize: 4096 });
  onTestFinished(() => engine.dispose());
  // The cache has room for the window and one batch, rounded up: 1,024 positions.
  const oldestHeld = 2000 - 1024;
  await generateAll(engine, { prompt: Array(2000).fill(97), sharedPrefix: 300, maxTokens: 1 });
  const { cached } = await generateAll(engine, { prompt: Array(oldestHeld + SLIDING_WINDOW / 2).fill(97) });
  expect(cached).toBe(300);
});

it("aborts at once during native work or in the queue, and starts no one before that work ends", async () => {
  const queue = new WorkQueue();
  const controller = new AbortController();
  const lease = await queue.acquire(controller.signal);
  const work = new EventEmitter();
  const working = lease.run(() => once(work, "done"));
  const queued = queue.acquire(controller.signal);
  const order: string[] = [];
  const next = queue.acquire().then(() => order.push("next"));

  controller.abort(new Error("stop"));
  await Promise.all([expect(working).rejects.toThrow("stop"), expect(queued).rejects.toThrow("stop")]);
  lease.release();
  await new Promise(setImmediate);
  order.push("work done");
  work.emit("done");
  await next;
  expect(order).toEqual(["work done", "next"]);
});
