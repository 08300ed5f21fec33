import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resolveWeights } from "../../src/weights/resolve.js";
import { tempFolder } from "../support/workspace.js";
import { digestsOf } from "./gguf-digests.js";

// Of the file that llama.cpp's own converter writes. docs/weights.md says how to make them again.
const reference = JSON.parse(readFileSync(new URL("conversion-reference.json", import.meta.url), "utf8"));

test("a conversion has the metadata, tensors, tokens and answer of llama.cpp's own", { timeout: 600_000 }, async () => {
  const path = await resolveWeights({
    model: "hf:HuggingFaceTB/SmolLM2-135M-Instruct:Q8_0",
    defaultModels: [],
    // A fresh cache, so that the present code does the converting.
    cacheDir: tempFolder(),
    memory: async () => ({ ram: 0 }),
    emit: () => {},
  });
  expect(Object.keys(reference.metadata).length).toBeGreaterThan(20);
  expect(await digestsOf(path)).toMatchObject(reference);
});
