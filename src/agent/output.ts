import type { JsonSchema } from "../core/calls.js";
import { messageOf, UsageError } from "../core/errors.js";
import { spacedJson } from "../core/json.js";
import { AnswerSchema, invalidAnswer } from "../tools/schema/answer-schema.js";
import { applyZod, toJsonSchema } from "../tools/schema/zod-or-json.js";

/** The schema that every reply must fit. */
export class OutputFormat {
  readonly #answer: AnswerSchema;

  constructor(private readonly schema: object) {
    try {
      this.#answer = new AnswerSchema(toJsonSchema(schema));
    } catch (error) {
      throw new UsageError(`The option "output" is not a usable schema: ${messageOf(error)}`);
    }
  }

  get json(): JsonSchema {
    return this.#answer.json;
  }

  /** For the system prompt. */
  get instruction(): string {
    return `Give your final answer as JSON alone, in this schema: ${spacedJson(this.json)}`;
  }

  /** The value, or what is wrong with it in words for the model. */
  async read(text: string): Promise<{ value?: unknown; problem?: string }> {
    const answer = this.#answer.read(text);
    if (answer.problem) return answer;
    const { value, problems } = await applyZod(this.schema, answer.value);
    return problems ? { problem: invalidAnswer(problems) } : { value };
  }
}
