import { z } from "zod";
import type { TokenizerFiles } from "./tokenizer-files.js";

export const LLAMA3_SPLIT = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

const byteLevel = z.object({ type: z.literal("ByteLevel"), add_prefix_space: z.literal(false) });
const gpt2Split = byteLevel.extend({ use_regex: z.literal(true).optional() });
const sequence = (first: z.ZodType, second: z.ZodType): z.ZodType =>
  z.object({ type: z.literal("Sequence"), pretokenizers: z.tuple([first, second]) });

const smolLm = sequence(z.object({ type: z.literal("Digits"), individual_digits: z.literal(true) }), gpt2Split);
const llama3 = sequence(
  z.object({
    type: z.literal("Split"),
    pattern: z.object({ Regex: z.literal(LLAMA3_SPLIT) }),
    behavior: z.literal("Isolated"),
    invert: z.literal(false),
  }),
  byteLevel.extend({ use_regex: z.literal(false) }),
);

/** llama.cpp has its splitting rules built in, by name. Undefined unless the tokenizer's own rules are one of them. */
export function preTokenizerName({ tokenizer }: TokenizerFiles, addsBos: boolean): string | undefined {
  const is = (schema: z.ZodType): boolean => schema.safeParse(tokenizer.pre_tokenizer).success;
  const ignoresMerges = tokenizer.model.ignore_merges;
  // llama.cpp's converter goes by a sample's token ids, so it calls Llama 3's tokenizer Smaug's where no BOS leads.
  if (is(llama3)) return addsBos && ignoresMerges ? "llama-bpe" : "smaug-bpe";
  if (ignoresMerges) return undefined;
  if (is(smolLm)) return "smollm";
  return is(gpt2Split) ? "gpt-2" : undefined;
}
