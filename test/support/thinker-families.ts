import { realTemplate } from "./templates.js";

export type ThinkerFamily =
  | "qwen3"
  | "qwen35"
  | "smollm3"
  | "gemma4"
  | "chatml"
  | "nemotron"
  | "qwen3-coder"
  | "glm"
  | "gpt-oss"
  | "devstral"
  | "ministral"
  | "unknown";

export interface FamilyVocabulary {
  /** The name of its real template among llama.cpp's. */
  readonly template?: string;
  readonly preTokenizer: string;
  readonly bos: string;
  /** Control tokens that end a generation. The first is EOS; llama.cpp knows the others by their spelling. */
  readonly ends: readonly string[];
  readonly control: readonly string[];
  readonly userDefined: readonly string[];
  /** What ends a string argument. */
  readonly stringCloser: string;
  /** Tokens that it likes as much as `<think>`, so that it starts a thought where it may skip one. */
  readonly openers?: readonly string[];
}

const qwen3: FamilyVocabulary = {
  template: "Qwen-Qwen3-0.6B",
  preTokenizer: "qwen2",
  bos: "<|endoftext|>",
  ends: ["<|im_end|>", "<|endoftext|>"],
  control: ["<|im_start|>"],
  userDefined: ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"],
  stringCloser: '"',
};

const qwen35: FamilyVocabulary = { ...qwen3, template: "Qwen3.5-4B", stringCloser: "\n</parameter>" };

const devstral: FamilyVocabulary = {
  template: "unsloth-mistral-Devstral-Small-2507",
  preTokenizer: "tekken",
  bos: "<s>",
  ends: ["</s>"],
  control: [
    "<s>",
    "[TOOL_CALLS]",
    "[ARGS]",
    ...["SYSTEM_PROMPT", "AVAILABLE_TOOLS", "INST", "TOOL_RESULTS", "THINK"].flatMap((tag) => [
      `[${tag}]`,
      `[/${tag}]`,
    ]),
  ],
  userDefined: [],
  stringCloser: '"',
};

export const FAMILIES: Readonly<Record<ThinkerFamily, FamilyVocabulary>> = {
  qwen3,
  qwen35,
  smollm3: {
    ...qwen3,
    template: "HuggingFaceTB-SmolLM3-3B",
    preTokenizer: "smaug-bpe",
    bos: "<|begin_of_text|>",
    ends: ["<|im_end|>", "<|end_of_text|>"],
    control: ["<|im_start|>", "<|begin_of_text|>"],
  },
  gemma4: {
    template: "google-gemma-4-31B-it",
    preTokenizer: "qwen2",
    bos: "<bos>",
    ends: ["<turn|>", "<eos>", "<|tool_response>"],
    control: ["<bos>", "<|turn>", "<|think|>", "<|tool>", "<tool|>"],
    userDefined: ["<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", "<tool_response|>", '<|"|>'],
    stringCloser: '<|"|>',
  },
  chatml: { ...qwen3, template: "Qwen-Qwen2.5-7B-Instruct", userDefined: [] },
  nemotron: { ...qwen35, template: "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16" },
  "qwen3-coder": { ...qwen35, template: "Qwen3-Coder" },
  glm: {
    template: "GLM-4.7-Flash",
    preTokenizer: "glm4",
    bos: "[gMASK]",
    ends: ["<|observation|>", "<|endoftext|>"],
    control: ["[gMASK]", "<sop>", "<|system|>", "<|user|>", "<|assistant|>"],
    userDefined: [...qwen3.userDefined, "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"],
    stringCloser: "</arg_value>",
  },
  "gpt-oss": {
    template: "openai-gpt-oss-120b",
    preTokenizer: "gpt-4o",
    bos: "<|startoftext|>",
    ends: ["<|return|>", "<|call|>"],
    control: ["<|startoftext|>"],
    userDefined: ["<|start|>", "<|channel|>", "<|constrain|>", "<|message|>", "<|end|>"],
    stringCloser: '"',
    openers: ["analysis"],
  },
  devstral,
  ministral: { ...devstral, template: "mistralai-Ministral-3-14B-Reasoning-2512", openers: ["[THINK]"] },
  unknown: { ...qwen3, template: undefined, bos: "<s>", ends: ["</s>"], control: ["<s>"], userDefined: [] },
};

/** The real template, so that a test's model is detected as a user's would be. */
export function templateOf(family: ThinkerFamily): string {
  const { template } = FAMILIES[family];
  return template
    ? realTemplate(template)
    : "{{ bos_token }}{% for message in messages %}{{ message.content }}{% endfor %}";
}
