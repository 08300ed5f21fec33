import { getLlama, LlamaLogLevel } from "node-llama-cpp";

export const llama = await getLlama({ gpu: false, build: "never", maxThreads: 1, logLevel: LlamaLogLevel.fatal });

/** Asks llama.cpp itself whether a text is a whole match. `_testText` is internal, but the only way in. */
export async function judge(grammar) {
  const compiled = await llama.createGrammar({ grammar });
  return (text) => compiled._testText(text);
}
