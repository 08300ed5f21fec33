import { copyFile, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { TokenEngine } from "../../src/engines/engine.js";
import { openServerEngine } from "../../src/engines/server/open.js";
import { generateAll, scriptGrammar, testRequest } from "../support/engines.js";
import { type LlamaServerOptions, startLlamaServer } from "../support/llama-server.js";
import { type ThinkerFamily, writeThinker } from "../support/thinker.js";

async function start(options: LlamaServerOptions): Promise<string> {
  const server = await startLlamaServer(options);
  onTestFinished(() => server.stop());
  return server.url;
}

async function startRouter(families: readonly ThinkerFamily[]): Promise<string> {
  const home = await mkdtemp(join(tmpdir(), "curb-router-"));
  onTestFinished(() => rm(home, { recursive: true }));
  const models = join(home, "models");
  await mkdir(models);
  for (const family of families) await copyFile(await writeThinker(family), join(models, `${family}.gguf`));
  // A router would also list the models that the user has downloaded.
  return start({ contextSize: 2048, args: ["--models-dir", models], env: { LLAMA_CACHE: join(home, "cache") } });
}

async function open(url: string, model?: string): Promise<TokenEngine> {
  const engine = await openServerEngine({ url, model, emit: () => {} });
  onTestFinished(() => engine.dispose());
  return engine;
}

describe("a router", () => {
  it("has its only model picked, and named in every kind of request", async () => {
    const engine = await open(await startRouter(["qwen3"]));
    expect(engine.info).toMatchObject({ model: "qwen3", contextSize: 2048 });
    const alone = await open(await start({ modelPath: await writeThinker("qwen3"), contextSize: 512 }));
    expect(engine.info.parameters).toBe(alone.info.parameters ?? Number.NaN);
    const script = "<|im_start|>😀";
    const bannedTokens = await engine.tokenize("<", false);
    expect((await generateAll(engine, { grammar: scriptGrammar(script), bannedTokens })).text).toBe(script);
  });

  it("with several models needs --model, unless just one is loaded", async () => {
    const url = await startRouter(["qwen3", "gemma4"]);
    await expect(open(url)).rejects.toThrow(/several models.*--model.*gemma4, qwen3/);
    await expect(open(url, "other")).rejects.toThrow(/no model "other".*--model.*gemma4, qwen3/);
    expect((await open(url, "gemma4")).info.chatTemplate).toContain("<|turn>");
    expect((await open(url)).info.model).toBe("gemma4");
  });

  it("with no models says so", async () => {
    await expect(open(await startRouter([]))).rejects.toThrow(/no models.*--models-dir/);
  });
});

it("gives the same output whatever the server's own settings", async () => {
  const modelPath = await writeThinker("qwen3");
  const flags = `--special --ignore-eos --reverse-prompt e --n-predict 500 --temp 0 --min-p 0.9 --mirostat 2
    --repeat-penalty 3 --frequency-penalty 2 --presence-penalty 2 --dry-multiplier 5 --xtc-probability 1 --typical 0.2
    --dynatemp-range 0.5 --logit-bias 97+50`;
  const [plain, tuned] = await Promise.all(
    [[], flags.split(/\s+/)].map(async (args) => {
      const engine = await open(await start({ modelPath, args }));
      return generateAll(engine, { grammar: 'root ::= [^~]{200} "</think>"', maxTokens: 200 });
    }),
  );
  expect(plain?.reason).toBe("stop");
  expect(tuned).toEqual(plain);
});

it("frees the server's slot when a generation is left early", async () => {
  const url = await start({ modelPath: await writeThinker("qwen3"), contextSize: 65_536 });
  for await (const event of (await open(url)).generate(testRequest({ maxTokens: 65_000 }))) {
    if (event.type === "text") break;
  }
  const slots = async (): Promise<unknown> => (await fetch(`${url}/slots`)).json();
  await vi.waitFor(async () => expect(await slots()).toMatchObject([{ is_processing: false }]), 3000);
});
