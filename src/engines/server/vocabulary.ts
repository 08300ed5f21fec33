import { z } from "zod";
import type { ServerClient } from "./client.js";

export const Tokens = z.object({ tokens: z.array(z.number()) });
export const Pieces = z.object({ tokens: z.array(z.object({ id: z.number(), piece: z.unknown() })) });
const Content = z.object({ content: z.string() });

/** The server's tokenizer. */
export class Vocabulary {
  constructor(private readonly client: ServerClient) {}

  async tokenize(content: string, special: boolean, signal: AbortSignal | undefined): Promise<number[]> {
    const body = { content, add_special: false, parse_special: special };
    return (await this.client.call({ path: "/tokenize", body, answer: Tokens, signal })).tokens;
  }

  /** Whether the tokenizer puts this token before a text. The server reports `add_bos_token` in no other way. */
  async prepends(piece: string, signal: AbortSignal | undefined): Promise<boolean> {
    const body = { content: "a", add_special: true, with_pieces: true };
    const { tokens } = await this.client.call({ path: "/tokenize", body, answer: Pieces, signal });
    return tokens.length > 1 && tokens[0]?.piece === piece;
  }

  /** Ids that spell a piece of generated text, though maybe not the ones that were sampled. */
  async respell(content: string, signal: AbortSignal | undefined): Promise<number[]> {
    const body = { content, add_special: false, parse_special: false, with_pieces: true };
    const { tokens } = await this.client.call({ path: "/tokenize", body, answer: Pieces, signal });
    // SentencePiece vocabularies put a space before any text.
    const added = tokens[0]?.piece === " " && !content.startsWith(" ");
    return tokens.slice(added ? 1 : 0).map(({ id }) => id);
  }

  async spell(tokens: readonly number[], signal: AbortSignal | undefined): Promise<string> {
    return (await this.client.call({ path: "/detokenize", body: { tokens }, answer: Content, signal })).content;
  }
}
