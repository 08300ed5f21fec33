import { randomInt } from "node:crypto";
import type { LlamaGrammarEvaluationState, LlamaModel, SequenceEvaluateOptions, Token } from "node-llama-cpp";
import { CurbError, messageOf } from "../../../core/errors.js";
import type { GenerateRequest } from "../../engine.js";
import { PENALTY_WINDOW } from "../../request.js";

/** The options for one generation. `history` is the prompt, to which the caller appends each token sampled. */
export async function samplerOptions(
  model: LlamaModel,
  request: GenerateRequest,
  history: readonly Token[],
): Promise<SequenceEvaluateOptions & { grammarEvaluationState: LlamaGrammarEvaluationState }> {
  const { LlamaGrammarEvaluationState: GrammarState, TokenBias } = await import("node-llama-cpp");
  const { temperature, topP, topK, minP, presencePenalty } = request.sampling;
  const grammar = await model.llama.createGrammar({ grammar: request.grammar }).catch((error: unknown) => {
    throw new CurbError(`llama.cpp refused the grammar: ${messageOf(error)}. \`curb grammar\` prints it.`);
  });

  const tokenBias = TokenBias.for(model);
  for (const token of (request.bannedTokens ?? []) as readonly Token[]) {
    // `set` skips end tokens, which llama-server does ban.
    if (model.isEogToken(token)) Reflect.get(tokenBias, "_biases").set(token, Number.NEGATIVE_INFINITY);
    else tokenBias.set(token, "never");
  }

  const punishTokens = (): Token[] => history.slice(-PENALTY_WINDOW);
  return {
    temperature,
    topP,
    topK,
    minP,
    // The library's own default is the current second.
    seed: request.seed ?? randomInt(2 ** 31),
    grammarEvaluationState: new GrammarState({ model, grammar }),
    tokenBias,
    repeatPenalty:
      presencePenalty === 0
        ? undefined
        : { penalty: 1, presencePenalty, maxPunishTokens: PENALTY_WINDOW, punishTokens },
  };
}
