import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { listModels, removeModel } from "../../src/weights/listing.js";
import { downloads, mockHub } from "./mock-hub.js";
import { ggufBytes, resolver, tempFolder } from "./support.js";
import { shardedModel } from "./tiny-model.js";

const HUB = ".cache/huggingface/hub";
const STUDIO = ".lmstudio/models";

async function machine(files, repos = {}) {
  const hub = await mockHub(repos);
  const HOME = await tempFolder(files);
  const { cacheDir, resolve } = await resolver();
  const places = { cacheDir, env: { HOME, HF_ENDPOINT: hub.url } };
  const list = async () => (await listModels(places)).map(({ name, store }) => `${name} ${store}`);
  return { hub, HOME, places, list, resolve: (model, more) => resolve(model, { env: places.env, ...more }) };
}

test("whole models are listed from all three stores, and each listed name finds its file", async () => {
  const model = await ggufBytes("m");
  const files = {
    [`${HUB}/models--o--a/blobs/1f`]: model,
    [`${HUB}/models--o--a/refs/main`]: "new\r\n",
    [`${HUB}/models--o--a/snapshots/aged/a-Q4_0.gguf`]: model,
    [`${HUB}/models--o--a/snapshots/new/mmproj-F16.gguf`]: model,
    [`${HUB}/models--o--a/snapshots/new/MTP/mtp-a-Q4_0.gguf`]: model,
    [`${STUDIO}/p/b/Q8/b-00001-of-00002.gguf`]: model,
    [`${STUDIO}/p/b/Q8/b-00002-of-00002.gguf`]: model,
    [`${STUDIO}/p/b/half-00001-of-00002.gguf`]: model,
    [`${STUDIO}/p/b/cut.gguf`]: model.subarray(0, 5000),
    [`${STUDIO}/p/b/own-Q4_0.gguf`]: model,
    [`${STUDIO}/.DS_Store`]: "",
  };
  const { HOME, places, list, resolve } = await machine(files, { "o/own": { "own-Q4_0.gguf": model } });
  const linked = join(HOME, HUB, "models--o--a/snapshots/new/a-Q4_0.gguf");
  symlinkSync("../../blobs/1f", linked);
  symlinkSync("../../blobs/gone", linked.replace("a-Q4_0", "a-Q8_0"));
  await resolve("hf:o/own");
  expect(await list()).toEqual(["o/own/own-Q4_0 curb", "a-Q4_0 huggingface", "b lmstudio", "p/b/own-Q4_0 lmstudio"]);
  const listed = await listModels(places);
  expect(listed.map(({ bytes }) => bytes / model.length)).toEqual([1, 1, 2, 1]);
  for (const { name, path } of listed) expect(await resolve(name)).toBe(path);
  expect(await resolve("A-q4_0")).toBe(linked);
  await expect(resolve("own-Q4_0")).rejects.toThrow("one of: o/own/own-Q4_0, p/b/own-Q4_0");
  await expect(resolve("cut")).rejects.toThrow("curb models");
});

test("the stores are found where the other programs' settings put them", async () => {
  const model = await ggufBytes("m");
  const { HOME, places, list } = await machine({ "hf/hub/models--o--a/snapshots/1/a.gguf": model });
  mkdirSync(join(HOME, "other/models/p/b"), { recursive: true });
  writeFileSync(join(HOME, "other/models/p/b/b.gguf"), model);
  writeFileSync(join(HOME, ".lmstudio-home-pointer"), `\uFEFF${join(HOME, "other")}\r\n`);
  places.env.HF_HOME = join(HOME, "hf");
  expect(await list()).toEqual(["a huggingface", "b lmstudio"]);
});

test("nothing that another program has is downloaded, unless its copy is broken", async () => {
  const model = await ggufBytes("m");
  const tensors = shardedModel("BF16");
  const files = {
    [`${HUB}/models--o--a/snapshots/1/a-Q4_K_M.gguf`]: model,
    [`${STUDIO}/O/only/tiny.gguf`]: model,
    [`${STUDIO}/o/cut/cut-Q4_0.gguf`]: model.subarray(0, 5000),
    ...Object.fromEntries(
      Object.entries(tensors).map(([name, bytes]) => [`${HUB}/models--o--t/snapshots/1/${name}`, bytes]),
    ),
  };
  const repos = { "o/only": { "tiny.gguf": model }, "o/cut": { "cut-Q4_0.gguf": model }, "o/t": tensors };
  const { hub, HOME, resolve } = await machine(files, repos);
  expect(await resolve(undefined, { defaultModels: [{ model: "hf:o/a", minMemoryGb: 1 }] })).toContain(HOME);
  expect(await resolve("hf:o/a:Q4_K_M")).toContain(HOME);
  expect(hub.requests).toEqual([]);
  expect(await resolve("hf:o/only")).toContain(HOME);
  expect(basename(await resolve("hf:o/t"))).toBe("t-Q4_0.gguf");
  expect(await resolve("hf:o/cut")).not.toContain(HOME);
  expect(downloads(hub).filter((name) => /\.(gguf|safetensors)$/.test(name))).toEqual(["cut-Q4_0.gguf"]);
  expect(Object.keys(files).filter((name) => !existsSync(join(HOME, name)))).toEqual([]);
});

test("only curb's own models are removed", async () => {
  const model = await ggufBytes("m");
  const repos = { "o/r": { "r-Q4_0.gguf": model, "r-Q8_0.gguf": model } };
  const { places, list, resolve } = await machine({ [`${STUDIO}/p/b/b.gguf`]: model }, repos);
  await Promise.all([resolve("hf:o/r:Q4_0"), resolve("hf:o/r:Q8_0")]);
  await expect(removeModel("b", places)).rejects.toThrow("belongs to another program");
  for (const name of ["..", "", "o/r", "hf:p/b"]) await expect(removeModel(name, places)).rejects.toThrow("no model");
  await removeModel("r-Q4_0", places);
  expect(await list()).toEqual(["r-Q8_0 curb", "b lmstudio"]);
  await removeModel("hf:o/r:Q8_0", places);
  expect(await list()).toEqual(["b lmstudio"]);
});

test.each([
  "MTP/mtp-m-Q4_0.gguf",
  "dflash-m-Q4_0.gguf",
  "eagle3-m-Q4_0.gguf",
  "DSpark-m-Q4_0.gguf",
  "MTP/m-Q4_0.gguf",
  "m-dflash-Q4_0.gguf",
])("the draft head %s is passed over, in the repo and in the cache", async (draft) => {
  const [model, name] = [await ggufBytes("m"), "a-long-name-MTP-Q4_0.gguf"];
  const { resolve } = await machine({}, { "o/r": { [draft]: model, [name]: model } });
  expect(basename(await resolve("hf:o/r:Q4_0"))).toBe(name);
  await resolve(`hf:o/r/${draft}`);
  expect(basename(await resolve("hf:o/r:Q4_0"))).toBe(name);
});

test("a draft head that is named outright is refused by its architecture", async () => {
  const { HOME, resolve } = await machine({ "x.gguf": await ggufBytes("m", "eagle3") });
  await expect(resolve(join(HOME, "x.gguf"))).rejects.toThrow("is a draft head");
});
