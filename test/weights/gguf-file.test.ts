import { stat, truncate } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ggufBytes, resolver, tempFolder } from "./support.js";
import { tinyModel } from "./tiny-model.js";

async function resolveAmongFiles(name: string): Promise<string> {
  const whole = await ggufBytes("m");
  const folder = await tempFolder({
    "whole.gguf": whole,
    "at 12:Q8_0": whole,
    "empty.gguf": "",
    "page.gguf": "<html>Not found</html>",
    "pointer.gguf": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "last-byte.gguf": whole.subarray(0, -1),
    "header.gguf": whole.subarray(0, 40),
    "magic.gguf": "GGUF",
    "preallocated.gguf": Buffer.from(whole).fill(0, 24),
    "mmproj.gguf": await ggufBytes("m", "clip"),
    "vocab.gguf": await ggufBytes("m", "llama", 0),
    "lone-00001-of-00002.gguf": whole,
    "split-00001-of-00002.gguf": whole,
    "split-00002-of-00002.gguf": whole,
  });
  const { resolve } = await resolver();
  return (await resolve(join(folder, name))).slice(folder.length + 1);
}

test.each([
  ["whole.gguf", "whole.gguf"],
  ["at 12:Q8_0", "at 12:Q8_0"],
  ["split-00002-of-00002.gguf", "split-00001-of-00002.gguf"],
])("%s resolves to %s", async (name, expected) => {
  expect(await resolveAmongFiles(name)).toBe(expected);
});

test.each([
  ["absent.gguf", "There is no model at"],
  ["empty.gguf", "is not a GGUF file"],
  ["page.gguf", "is not a GGUF file"],
  ["pointer.gguf", "git lfs pull"],
  ["last-byte.gguf", "is truncated"],
  ["header.gguf", "is truncated"],
  ["magic.gguf", "is truncated"],
  ["preallocated.gguf", "is truncated or damaged"],
  ["mmproj.gguf", "vision projector"],
  ["vocab.gguf", "holds no weights"],
  ["lone-00001-of-00002.gguf", "lone-00002-of-00002.gguf is missing"],
  ["whole.gguf:Q8_0", "drop :Q8_0"],
  [".", "holds no safetensors; name a GGUF file, such as"],
])("%s is refused: %s", async (name, message) => {
  await expect(resolveAmongFiles(name)).rejects.toThrow(message);
});

test("a model with a vocabulary and quantized tensors passes whole, and not one byte shorter", async () => {
  const { resolve } = await resolver();
  const path = await resolve(await tempFolder(tinyModel()));
  expect(await resolve(path)).toBe(path);
  await truncate(path, (await stat(path)).size - 1);
  await expect(resolve(path)).rejects.toThrow("is truncated (");
});
