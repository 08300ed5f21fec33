import { z } from "zod";
import { unconvertible } from "../errors.js";
import { readJson, type Source } from "./source.js";

export const TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json"] as const;

const byteLevelOnly = "curb converts only byte-level BPE tokenizers, not SentencePiece or others";
const unsupported = "llama.cpp would tokenize differently";
const id = z.int().nonnegative();
const off = z.literal(false, unsupported).optional();
const addedToken = z.object({
  content: z.string(),
  special: z.boolean().default(false),
  lstrip: off,
  rstrip: off,
  single_word: off,
});

const processor = z.object({
  type: z.enum(["ByteLevel", "TemplateProcessing"], unsupported),
  single: z.array(z.object({ SpecialToken: z.object({ id: z.string() }).optional() })).default([]),
});

const tokenizerSchema = z.object({
  model: z.object({
    type: z.literal("BPE", byteLevelOnly),
    byte_fallback: z.literal(false, byteLevelOnly).optional(),
    continuing_subword_prefix: z.literal("", unsupported).nullish(),
    end_of_word_suffix: z.literal("", unsupported).nullish(),
    ignore_merges: z.boolean().default(false),
    // Not z.record, which would drop the token `__proto__`.
    vocab: z.preprocess((vocab) => Object.entries(Object(vocab)), z.array(z.tuple([z.string(), id]))),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()])])).min(1),
  }),
  normalizer: z.null(unsupported).optional(),
  pre_tokenizer: z.unknown(),
  post_processor: z.preprocess((value) => (value ? (Object(value).processors ?? [value]) : []), z.array(processor)),
  added_tokens: z.array(addedToken.extend({ id })).default([]),
});

const tokenizerConfigSchema = z.looseObject({
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), addedToken).default({}),
  add_prefix_space: z.literal(false, unsupported).nullish(),
  chat_template: z.union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))]).nullish(),
});

export interface TokenizerFiles {
  readonly tokenizer: z.infer<typeof tokenizerSchema>;
  readonly settings: z.infer<typeof tokenizerConfigSchema>;
}

export async function readTokenizerFiles(source: Source): Promise<TokenizerFiles> {
  const [tokenizerFile, settingsFile] = TOKENIZER_FILES;
  const tokenizer = await readJson(source, tokenizerFile, tokenizerSchema);
  if (tokenizer === undefined) throw unconvertible(source.label, `it has no ${tokenizerFile}`);
  const settings = await readJson(source, settingsFile, tokenizerConfigSchema);
  return { tokenizer, settings: settings ?? { added_tokens_decoder: {} } };
}
