import { unconvertible } from "../errors.js";
import type { GgufMetadata, GgufValue } from "../gguf-writer.js";
import { readSourceTemplate } from "./chat-template.js";
import type { ModelConfig } from "./model-config.js";
import { preTokenizerName } from "./pre-tokenizer.js";
import type { Source } from "./source.js";
import { readTokenizerFiles, type TokenizerFiles } from "./tokenizer-files.js";

const TOKEN_TYPES = { normal: 1, control: 3, userDefined: 4, unused: 5 } as const;
/** Added tokens that llama.cpp's converter makes control tokens even where the tokenizer doesn't mark them special. */
const CONTROL_SPELLING = /^(<\|.*\|>|<｜.*｜>|<unused.*>|<pad>|<mask>|<2mass>|\[@BOS@\])$/s;
/** transformers' name for each role, and GGUF's (which has the misspelling). */
const ROLES = { bos: "bos", eos: "eos", unk: "unknown", sep: "seperator", pad: "padding", mask: "mask" };

export async function readTokenizerMetadata(source: Source, config: ModelConfig): Promise<GgufMetadata> {
  const files = await readTokenizerFiles(source);
  const { tokenizer, settings } = files;
  const { tokens, types } = vocabulary(source, files, config.json.vocab_size);
  const leading = leadingToken(source, files);
  const pre = preTokenizerName(files, leading !== undefined);
  if (pre === undefined) throw unconvertible(source.label, "its pre-tokenizer is not Llama 3's, SmolLM's or GPT-2's");

  const merges = tokenizer.model.merges.map((merge) => (typeof merge === "string" ? merge : merge.join(" ")));
  const entries: Record<string, GgufValue> = {
    model: { type: "string", value: "gpt2" },
    pre: { type: "string", value: pre },
    tokens: { type: "string[]", value: tokens },
    token_type: { type: "int32[]", value: types },
    merges: { type: "string[]", value: merges },
  };
  for (const [role, ggufRole] of Object.entries(ROLES)) {
    const named = (role === "bos" ? leading : undefined) ?? spellingOf(settings[`${role}_token`]);
    const ids = [named === undefined ? -1 : tokens.lastIndexOf(named), config.json[`${role}_token_id`]];
    const value = ids.find((id): id is number => typeof id === "number" && id in tokens);
    if (value !== undefined) entries[`${ggufRole}_token_id`] = { type: "uint32", value };
  }
  const flags = {
    add_bos_token: leading !== undefined || settings.add_bos_token === true,
    add_eos_token: settings.add_eos_token === true,
    add_space_prefix: settings.add_prefix_space,
    // The clean-up decodes `ls .` as `ls.`, so transformers ignores it for BPE; llama.cpp would obey.
    clean_spaces: false,
  };
  for (const [key, value] of Object.entries(flags)) {
    if (typeof value === "boolean") entries[key] = { type: "bool", value };
  }
  return {
    ...Object.fromEntries(Object.entries(entries).map(([key, value]) => [`tokenizer.ggml.${key}`, value])),
    ...(await readSourceTemplate(source, files)),
  };
}

function vocabulary({ label }: Source, files: TokenizerFiles, size: number): { tokens: string[]; types: number[] } {
  // The embedding matrix may have more rows than the tokenizer has tokens.
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = new Array<number>(size).fill(TOKEN_TYPES.unused);
  const place = (id: number, token: string, type: number): void => {
    if (id >= size) throw unconvertible(label, `token ${id} lies beyond the model's vocab_size of ${size}`);
    tokens[id] = token;
    types[id] = type;
  };
  for (const [token, id] of files.tokenizer.model.vocab) place(id, token, TOKEN_TYPES.normal);
  const fromSettings = Object.entries(files.settings.added_tokens_decoder).map(([id, token]) => ({
    id: +id,
    ...token,
  }));
  for (const { id, content, special } of [...files.tokenizer.added_tokens, ...fromSettings]) {
    if (special || CONTROL_SPELLING.test(content)) place(id, content, TOKEN_TYPES.control);
    else place(id, content.replaceAll("▁", " "), TOKEN_TYPES.userDefined);
  }
  // llama.cpp aborts the process on a repeated token.
  if (new Set(tokens).size < size) throw unconvertible(label, "two of its tokens have the same spelling");
  return { tokens, types };
}

/** The token that the tokenizer puts before every text, if any. */
function leadingToken({ label }: Source, { tokenizer }: TokenizerFiles): string | undefined {
  const [first, ...rest] = tokenizer.post_processor.flatMap(({ single }) => single.map((part) => part.SpecialToken));
  if (rest.some(Boolean)) throw unconvertible(label, "its tokenizer adds more to a text than one leading token");
  return first?.id;
}

/** tokenizer_config.json names a token by a string, or by an object that has it as `content`. */
function spellingOf(token: unknown): string | undefined {
  const spelling: unknown = Object(token).content ?? token;
  return typeof spelling === "string" ? spelling : undefined;
}
