import { user } from "./support.js";

/** A client that keeps a history. `say` returns how many tokens that the model had already read were read again. */
export function conversation(ask, system, fields = {}) {
  const messages = [{ role: "system", content: system }];
  let known = 0;
  return {
    messages,
    async say(words) {
      messages.push(user(words));
      const { choices, usage } = await ask({ messages, ...fields });
      messages.push({ role: "assistant", content: choices[0].message.content });
      const readAgain = Math.max(0, known - usage.prompt_tokens_details.cached_tokens);
      known = usage.total_tokens;
      return readAgain;
    },
  };
}
