import { z } from "zod";
import type { ServerClient } from "../../engines/server/client.js";
import { UNREACHABLE_STOP } from "../../engines/server/completion.js";
import { Pieces, Tokens } from "../../engines/server/vocabulary.js";
import type { ChatPrompt } from "./prompt.js";

const Rendered = z.object({ prompt: z.string() });

const Delta = z.object({
  content: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  tool_calls: z
    .array(
      z.object({
        index: z.number(),
        function: z.object({ name: z.string().default(""), arguments: z.string().default("") }).optional(),
      }),
    )
    .default([]),
});

const ChatChunk = z.object({
  choices: z.array(z.object({ delta: Delta, finish_reason: z.string().nullish() })).default([]),
  prompt_progress: z.object({ total: z.number(), cache: z.number(), processed: z.number() }).optional(),
  timings: z.object({ cache_n: z.number(), predicted_n: z.number() }).optional(),
  usage: z.object({ prompt_tokens: z.number() }).nullish(),
  error: z.object({ message: z.string() }).optional(),
});
export type ChatChunk = z.infer<typeof ChatChunk>;

/** How current and older servers say that the model's output is not in its template's format. */
const UNPARSED_OUTPUT = /^(The model produced output that does not match|Failed to parse input)/;

export async function render(client: ServerClient, body: ChatPrompt, signal?: AbortSignal): Promise<string> {
  return (await client.call({ path: "/apply-template", body, answer: Rendered, signal })).prompt;
}

export async function countTokens(client: ServerClient, content: string, signal: AbortSignal): Promise<number> {
  const body = { content, add_special: true, parse_special: true };
  return (await client.call({ path: "/tokenize", body, answer: Tokens, signal })).tokens.length;
}

/** The spelling of each token of `content` that is whole text. */
export async function tokenPieces(client: ServerClient, content: string, signal?: AbortSignal): Promise<string[]> {
  const body = { content, parse_special: true, with_pieces: true };
  const { tokens } = await client.call({ path: "/tokenize", body, answer: Pieces, signal });
  return tokens.map(({ piece }) => piece).filter((piece) => typeof piece === "string");
}

/** One completion. Its last chunk has `usage`, or an `error` when the server could not parse what the model wrote. */
export async function* complete(client: ServerClient, request: object, signal: AbortSignal): AsyncGenerator<ChatChunk> {
  const body = {
    ...request,
    stream: true,
    stream_options: { include_usage: true },
    cache_prompt: true,
    return_progress: true,
    timings_per_token: true,
    // Keeps the thought out of `content`, whatever the server's --reasoning-format.
    reasoning_format: "deepseek",
    stop: [UNREACHABLE_STOP],
  };
  for await (const chunk of client.stream({ path: "/v1/chat/completions", body, answer: ChatChunk, signal })) {
    // One read from the network can hold many chunks.
    signal.throwIfAborted();
    if (chunk.error && !UNPARSED_OUTPUT.test(chunk.error.message)) throw client.failures.reported(chunk.error.message);
    yield chunk;
    // Only "[DONE]" follows, which is not JSON.
    if (chunk.usage || chunk.error) return;
  }
  throw client.failures.connection("the answer broke off");
}
