import { GgufInsights, readGgufFileInfo } from "node-llama-cpp";
import { expect, it, onTestFinished } from "vitest";
import { loadBackend } from "../../src/engines/local/loading/backend.js";
import { machineMemory, openLocalEngine } from "../../src/engines/local/open.js";
import { OPENING_TOKENS } from "../../src/engines/request.js";
import { letters, SYSTEM, Talk } from "../support/engine-steps.js";
import { TEST_SAMPLING } from "../support/engines.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

const GREEDY = { sampling: { ...TEST_SAMPLING, temperature: 0 } };

/** With flash attention on, llama.cpp crashes on the software device. */
async function open(memory, more = {}) {
  const notices = [];
  const engine = await openLocalEngine({
    modelPath: await writeThinker("qwen3", { memory, attentive: true }),
    gpu: "vulkan",
    flashAttention: "off",
    contextSize: 2048,
    threads: 1,
    emit: ({ message }) => notices.push(message),
    ...more,
  });
  onTestFinished(() => engine.dispose());
  return { engine, notices };
}

it.each(["attention", "hybrid", "window"])("a %s model runs, rewinds and forks on Vulkan", async (memory) => {
  const { engine, notices } = await open(memory, { stateCacheDir: tempFolder() });
  expect(engine.info.backend, notices.join()).toMatch(/^Vulkan, (\d+) of \1 layers$/);
  const talk = new Talk(1, 600);
  const followUp = [...talk.prompt.slice(0, -10), ...letters(3, 20)];
  await talk.step(engine);
  expect(await talk.reread(engine)).toBe(0);

  const again = { ...GREEDY, prompt: followUp };
  const restored = await talk.step(engine, again);
  expect(restored.cached).toBeGreaterThanOrEqual(900 - OPENING_TOKENS);
  const forked = await talk.step(await engine.fork(new AbortController().signal), again);
  expect(forked.cached).toBe(SYSTEM.length);
  const onCpu = await talk.step((await open(memory, { gpu: "off" })).engine, again);
  expect([restored.text, forked.text]).toEqual([onCpu.text, onCpu.text]);
});

it("splits a model as told, and advises llama-server for one with experts", async () => {
  const { engine } = await open("experts", { gpuLayers: 2 });
  expect(engine.info.backend).toBe("Vulkan, 2 of 3 layers");
  expect(engine.info.advice).toMatch(/llama-server --model '.*thinker-qwen3.gguf' --ctx-size 2048 .*--cpu-moe/);
  expect((await new Talk(1, 5).step(engine)).tokens).toHaveLength(8);
  expect((await machineMemory("vulkan")).gpu?.free).toBeGreaterThan(0);
});

it("quantizes the cache where that lets every layer fit, and says so", async () => {
  const llama = await loadBackend("vulkan");
  onTestFinished(() => llama.setVramCap(null));
  const contextSize = 32_768;
  const insights = await GgufInsights.from(await readGgufFileInfo(await writeThinker("qwen3")), llama);
  let [tooSmall, enough] = [0, 2 ** 31];
  while (enough - tooSmall > 2 ** 19) {
    const cap = (tooSmall + enough) / 2;
    await llama.setVramCap(cap);
    const layers = await insights.configurationResolver
      .resolveModelGpuLayers({ fitContext: { contextSize } }, { defaultContextFlashAttention: false })
      .catch(() => 0);
    if (layers === insights.totalLayers) enough = cap;
    else tooSmall = cap;
  }
  await llama.setVramCap(tooSmall);
  const { engine, notices } = await open("attention", { contextSize });
  expect(engine.info.backend).toBe("Vulkan, 2 of 2 layers, q8_0 keys");
  expect(notices[0]).toMatch(/8-bit KV cache.*--kv-cache f16/);
  expect((await new Talk(1, 5).step(engine)).tokens).toHaveLength(8);
});
