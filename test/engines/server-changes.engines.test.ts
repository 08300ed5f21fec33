import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { openServerEngine } from "../../src/engines/server/open.js";
import { letters } from "../support/engine-steps.js";
import { generateAll, openTestEngine, testRequest } from "../support/engines.js";
import { startLlamaServer } from "../support/llama-server.js";
import { startProxy } from "../support/proxy.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

async function start(modelPath, more = {}) {
  const server = await startLlamaServer({ modelPath, contextSize: 512, ...more });
  onTestFinished(server.stop);
  return server;
}

async function open(url, model) {
  const engine = await openServerEngine({ url, model, emit: () => {} });
  onTestFinished(() => engine.dispose());
  return engine;
}

it("notices before the next step that the server has another model, even at the same path", async () => {
  const path = join(tempFolder(), "model.gguf");
  copyFileSync(await writeThinker("qwen3"), path);
  let server = await start(path);
  const restart = async (modelPath) => {
    await server.stop();
    server = await start(modelPath, { port: Number(new URL(server.url).port) });
  };
  const [first, second] = [await open(server.url), await open(server.url)];
  await restart(path);
  expect((await generateAll(first)).tokens).toHaveLength(20);

  await restart(await writeThinker("gemma4"));
  await expect(generateAll(first)).rejects.toThrow(/was model, and is thinker-gemma4.*--continue/);
  copyFileSync(await writeThinker("qwen3", { memory: "hybrid" }), path);
  await restart(path);
  await expect(generateAll(second)).rejects.toThrow(/a new file of that name/);
});

it("takes an abandoned generation up again on its own slot, from the first step on", async () => {
  const engine = await openTestEngine("server", "qwen3", { slots: "auto", contextSize: 16_384 });
  onTestFinished(() => engine.dispose());
  const prompt = letters(1, 500);
  for (let step = 0; step < 20; step++) {
    const known = step === 0 ? 0 : prompt.length - 3;
    for await (const event of engine.generate(testRequest({ prompt: [...prompt], maxTokens: 10_000 }))) {
      if (event.type === "prefill") expect(event.cached, `step ${step}`).toBeGreaterThanOrEqual(known);
      if (event.type === "text" && prompt.push(...event.tokens) % 10 === 0) break;
    }
    prompt.push(1, 2);
  }
});

describe("llama-swap", () => {
  /** Its routes, before one real server. */
  async function startSwap(ids) {
    const { url } = await start(await writeThinker("qwen3"));
    const list = JSON.stringify({ data: ids.map((id) => ({ id, owned_by: "llama-swap" })) });
    const swap = await startProxy(url, ({ path }) => {
      if (path === "/v1/models") return { respond: { status: 200, body: list } };
      const id = [...ids, "alias"].find((id) => decodeURIComponent(path).startsWith(`/upstream/${id}/`));
      return id ? { path: decodeURIComponent(path).slice(`/upstream/${id}`.length) } : { respond: { status: 404 } };
    });
    onTestFinished(() => swap.stop());
    return { swap, parameters: (await open(url)).info.parameters };
  }

  it("is reached through the model's own routes, which tell its size", async () => {
    const { swap, parameters } = await startSwap(["small", "org/big one"]);
    expect(parameters).toBeGreaterThan(50_000);
    for (const model of ["org/big one", "alias"]) {
      const engine = await open(`${swap.url}/v1`, model);
      expect(engine.info).toMatchObject({ model, parameters, contextSize: 512 });
      expect((await generateAll(engine)).tokens).toHaveLength(20);
    }
    expect((await open(`${swap.url}/upstream/small`)).info.parameters).toBe(parameters);
    await expect(open(swap.url)).rejects.toThrow(/llama-swap .* several models.*--model.*small, org/);
    await expect(open(swap.url, "other")).rejects.toThrow(/no model "other".*small, org/);
  });

  it("with one model needs no --model", async () => {
    expect((await open((await startSwap(["only"])).swap.url)).info.model).toBe("only");
  });
});
