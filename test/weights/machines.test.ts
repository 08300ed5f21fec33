import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fittingModels } from "../../src/weights/default-model.js";
import { fitOf } from "../../src/weights/memory.js";

const { defaultModels } = JSON.parse(readFileSync(new URL("../../harness.config.json", import.meta.url), "utf8"));
const GIB = 2 ** 30;
const cpu = (ram) => ({ ram: ram * GIB * 0.97 });
/** The desktop takes some of a card. */
const card = (vram, ram) => ({ ...cpu(ram), gpu: { free: (vram - 0.7) * GIB, isUnified: false, isRamSpeed: false } });
/** Metal lends out two thirds of a Mac's memory, or more. */
const mac = (ram) => ({ ram: ram * GIB, gpu: { free: (ram * GIB * 2) / 3, isUnified: true, isRamSpeed: false } });
const builtIn = (ram) => ({ ...cpu(ram), gpu: { free: ram * GIB * 0.75, isUnified: true, isRamSpeed: true } });

test.each([
  ["4 GiB of RAM", cpu(4), "SmolLM3-3B"],
  ["8 GiB of RAM", cpu(8), "Qwen3.5-4B"],
  ["16 GiB of RAM", cpu(16), "Qwen3.5-4B"],
  ["32 GiB of RAM", cpu(32), "Qwen3.5-9B"],
  ["64 GiB of RAM", cpu(64), "Qwen3.6-35B-A3B"],
  ["512 GiB of RAM", cpu(512), "Qwen3.6-35B-A3B"],
  ["a 2 GiB card and 32 GiB of RAM", card(2, 32), "Qwen3.5-9B"],
  ["a 6 GiB card", card(6, 16), "Qwen3.5-4B"],
  ["an 8 GiB card", card(8, 16), "Qwen3.5-9B"],
  ["a 16 GiB card", card(16, 64), "Qwen3.5-9B"],
  ["a 24 GiB card", card(24, 16), "Qwen3.6-27B"],
  ["an 80 GiB card", card(80, 128), "Qwen3.6-27B"],
  ["an 8 GiB Mac", mac(8), "Qwen3.5-4B"],
  ["a 16 GiB Mac", mac(16), "Qwen3.5-9B"],
  ["a 32 GiB Mac", mac(32), "Qwen3.6-27B"],
  ["a built-in GPU and 32 GiB of RAM", builtIn(32), "Qwen3.5-9B"],
  ["a built-in GPU and 128 GiB of RAM", builtIn(128), "Qwen3.6-35B-A3B"],
])("the default for %s", (_, machine, expected) => {
  expect(fittingModels(defaultModels, machine)[0]).toContain(`/${expected}`);
});

test("an entry with one figure is held to it on a GPU too", () => {
  const ladder = [20, 5].map((minMemoryGb) => ({ model: `needs ${minMemoryGb}`, minMemoryGb }));
  expect(fittingModels(ladder, card(8, 64))).toEqual(["needs 5"]);
});

test.each([
  [5e9, card(8, 16), "gpu"],
  [17e9, card(8, 16), "gpu+cpu"],
  [17e9, mac(16), "too-large"],
  [5e9, cpu(16), "cpu"],
  [17e9, cpu(16), "too-large"],
])("a file of %d bytes on %j runs: %s", (bytes, machine, fit) => {
  expect(fitOf(bytes, machine)).toBe(fit);
});
