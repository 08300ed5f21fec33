/** Usage: npx tsx test/trained/gguf-digests.ts MODEL.gguf. Prints what conversion.test.ts compares. */

import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { gguf } from "@huggingface/gguf";
import { getLlama, LlamaLogLevel, type LlamaModel, type Token } from "node-llama-cpp";

const TEXTS = [
  "Hello, world! It's 12345.678; they'LL   see.\r\n\r\n\tIndented  \n",
  "function f(a){return a<b?`a`:__proto__}// </td> <<<<<<< HEAD",
  "naïve Straße Ελληνικά русский 中文字符 日本語 العربية 🦙👩‍👩‍👧 e\u0301 \u00a0\u0000",
  "<|im_start|>user\n<think>x</think><tool_call>{}</tool_call><|im_end|><|endoftext|>",
];
const QUESTION = "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n";

const digest = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex").slice(0, 16);

/** What decides how a GGUF behaves, in a form short enough to keep. */
export async function digestsOf(path: string) {
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(path, { allowLocalFile: true });
  const data = (await readFile(path)).subarray(Number(tensorDataOffset));
  const tensors = tensorInfos.map(({ name, shape, dtype, offset }, i) => {
    const bytes = data.subarray(Number(offset), Number(tensorInfos[i + 1]?.offset ?? data.length));
    return { kind: name.replace(/^blk\.\d+\./, ""), line: `${name} ${shape} ${dtype} ${digest(bytes)}` };
  });
  const ofKind = (wanted: string) => tensors.filter(({ kind }) => kind === wanted).map(({ line }) => line);
  const decisive = Object.entries(metadata).filter(([key]) => /^(llama|tokenizer)\./.test(key));
  const llama = await getLlama({ gpu: false, build: "never", maxThreads: 1, logLevel: LlamaLogLevel.error });
  const model = await llama.loadModel({ modelPath: path });
  const digests = {
    metadata: Object.fromEntries(
      decisive.map(([key, value]) => [key, JSON.stringify(value).length > 40 ? digest(JSON.stringify(value)) : value]),
    ),
    tensorCount: tensors.length,
    tensors: Object.fromEntries(tensors.map(({ kind }) => [kind, digest(ofKind(kind).sort().join())])),
    tokens: TEXTS.flatMap((text) => [true, false].map((special) => digest(model.tokenize(text, special).join()))),
    answer: await greedy(model),
  };
  await model.dispose();
  await llama.dispose();
  return digests;
}

/** Short and sure, so that no CPU's rounding changes it. */
async function greedy(model: LlamaModel): Promise<string> {
  const context = await model.createContext({ contextSize: 256 });
  const tokens: Token[] = [];
  for await (const token of context.getSequence().evaluate(model.tokenize(QUESTION, true), { temperature: 0 })) {
    if (tokens.push(token) === 6) break;
  }
  await context.dispose();
  return model.detokenize(tokens);
}

const [, script, path] = process.argv;
if (script === fileURLToPath(import.meta.url) && path) console.log(JSON.stringify(await digestsOf(path), null, 2));
