import type { ValidateFunction } from "ajv";
import type { JsonSchema } from "../core/calls.js";
import { messageOf, UsageError } from "../core/errors.js";
import { parseJson, spacedJson } from "../core/json.js";
import { clip } from "../core/text.js";
import { describeProblem } from "../tools/schema/problems.js";
import { SchemaCompiler } from "../tools/schema/schema-compiler.js";
import { withoutNoise } from "../tools/schema/without-noise.js";
import { applyZod, toJsonSchema } from "../tools/schema/zod-or-json.js";

/** The schema that every reply must fit. */
export class OutputFormat {
  readonly json: JsonSchema;
  readonly #accepts: ValidateFunction;

  constructor(private readonly schema: object) {
    try {
      this.json = withoutNoise(toJsonSchema(schema));
      this.#accepts = new SchemaCompiler().compile({ properties: { answer: { $id: "curb:answer", ...this.json } } });
    } catch (error) {
      throw new UsageError(`The option "output" is not a usable schema: ${messageOf(error)}`);
    }
  }

  /** For the system prompt. */
  get instruction(): string {
    return `Give your final answer as JSON alone, in this schema: ${spacedJson(this.json)}`;
  }

  /** The value, or what is wrong with it in words for the model. */
  async read(text: string): Promise<{ value?: unknown; problem?: string }> {
    const answer = parseJson(text);
    const { value, problems } =
      answer === undefined
        ? { problems: ["it is not JSON"] }
        : this.#accepts({ answer })
          ? await applyZod(this.schema, answer)
          : { problems: (this.#accepts.errors ?? []).map(describeProblem) };
    if (!problems) return { value };
    return { problem: `Invalid answer: ${clip(problems.join("; "), 600)}. Send the JSON again with that fixed.` };
  }
}
