export type ThinkerFamily = "qwen3" | "qwen35" | "smollm3" | "gemma4" | "chatml" | "unknown";

export interface FamilyVocabulary {
  /** What a profile is detected by; the stand-in chat template holds nothing else. */
  readonly telltales: readonly string[];
  readonly preTokenizer: string;
  readonly bos: string;
  /** Control tokens that end a generation. The first is EOS; llama.cpp knows the others by their spelling. */
  readonly ends: readonly string[];
  readonly control: readonly string[];
  readonly userDefined: readonly string[];
  /** What ends a string argument. */
  readonly stringCloser: string;
}

const qwen3: FamilyVocabulary = {
  telltales: ["<|im_start|>", "<think>", "<tool_call>"],
  preTokenizer: "qwen2",
  bos: "<|endoftext|>",
  ends: ["<|im_end|>", "<|endoftext|>"],
  control: ["<|im_start|>"],
  userDefined: ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"],
  stringCloser: '"',
};

export const FAMILIES: Readonly<Record<ThinkerFamily, FamilyVocabulary>> = {
  qwen3,
  qwen35: { ...qwen3, telltales: [...qwen3.telltales, "<function="], stringCloser: "\n</parameter>" },
  smollm3: {
    ...qwen3,
    telltales: [...qwen3.telltales, "Reasoning Mode"],
    preTokenizer: "smaug-bpe",
    bos: "<|begin_of_text|>",
    ends: ["<|im_end|>", "<|end_of_text|>"],
    control: ["<|im_start|>", "<|begin_of_text|>"],
  },
  gemma4: {
    telltales: ["<|turn>", "<|channel>"],
    preTokenizer: "qwen2",
    bos: "<bos>",
    ends: ["<turn|>", "<eos>", "<|tool_response>"],
    control: ["<bos>", "<|turn>", "<|think|>", "<|tool>", "<tool|>"],
    userDefined: ["<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", "<tool_response|>", '<|"|>'],
    stringCloser: '<|"|>',
  },
  chatml: { ...qwen3, telltales: ["<|im_start|>"], userDefined: [] },
  unknown: { ...qwen3, telltales: [], bos: "<s>", ends: ["</s>"], control: ["<s>"], userDefined: [] },
};
