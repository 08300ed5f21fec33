import { expect, test } from "vitest";
import { PLAIN_JSON } from "../../src/profiles/plain.js";
import { profileId } from "../../src/profiles/profile.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { rendersRightly, reportOnTemplates } from "../support/template-report.js";
import { realTemplate } from "../support/templates.js";

test("none of llama.cpp's templates is rendered wrongly in silence", { timeout: 600_000 }, () => {
  const taken = reportOnTemplates().filter(({ verdict }) => verdict !== "refused");
  expect(
    Object.fromEntries(taken.map(({ name, verdict, profile }) => [name, `${verdict}, ${profileId(profile)}`])),
  ).toEqual({
    "Bielik-11B-v3.0-Instruct": "warned of, qwen-think:json",
    "GLM-4.7-Flash": "right, glm:4.7",
    "HuggingFaceTB-SmolLM3-3B": "right, qwen-think:smollm3",
    LFM3: "warned of, qwen-think:xml",
    "MiMo-VL": "right, plain:json",
    "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16": "right, qwen-think:nemotron",
    "NousResearch-Hermes-2-Pro-Llama-3-8B-tool_use": "right, plain:hermes",
    "NousResearch-Hermes-3-Llama-3.1-8B-tool_use": "right, plain:hermes",
    "Qwen-QwQ-32B": "right, qwen-think:json",
    "Qwen-Qwen2.5-7B-Instruct": "right, plain:json",
    "Qwen-Qwen3-0.6B": "right, qwen-think:json",
    "Qwen3-Coder": "right, plain:qwen3-coder",
    "Qwen3.5-4B": "right, qwen-think:xml",
    "StepFun3.5-Flash": "right, qwen-think:step",
    "google-gemma-4-31B-it": "right, gemma-channel:gemma",
    "google-gemma-4-31B-it-interleaved": "right, gemma-channel:gemma",
    "mistralai-Ministral-3-14B-Reasoning-2512": "right, mistral:think",
    "openai-gpt-oss-120b": "right, harmony:gpt-oss",
    "unsloth-mistral-Devstral-Small-2507": "right, mistral:instruct",
  });
});

test.each([
  ["Bielik-11B-v3.0-Instruct", QWEN_JSON],
  ["LFM3", QWEN_XML],
  ["NousResearch-Hermes-3-Llama-3.1-8B-tool_use", PLAIN_JSON],
  ["StepFun3.5-Flash", QWEN_XML],
])("the report would catch %s taken for Qwen", (name, profile) => {
  expect(rendersRightly(realTemplate(name), profile)).toBe(false);
});
