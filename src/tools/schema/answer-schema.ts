import type { ValidateFunction } from "ajv";
import type { JsonSchema } from "../../core/calls.js";
import { parseJson } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { describeProblem } from "./problems.js";
import { SchemaCompiler } from "./schema-compiler.js";
import { withoutNoise } from "./without-noise.js";

const MAX_PROBLEM_CHARS = 600;

/** The schema that an answer in JSON has to fit. */
export class AnswerSchema {
  readonly json: JsonSchema;
  readonly #accepts: ValidateFunction;

  constructor(schema: JsonSchema, compiler: SchemaCompiler = new SchemaCompiler()) {
    this.json = withoutNoise(schema);
    this.#accepts = compiler.compile(this.json);
  }

  /** The value, or what is wrong with it in words for the model. */
  read(text: string): { value?: unknown; problem?: string } {
    const value = parseJson(text);
    if (value === undefined) return { problem: invalidAnswer(["it is not JSON"]) };
    if (this.#accepts(value)) return { value };
    const errors = (this.#accepts.errors ?? []).map((at) => ({ ...at, instancePath: `/answer${at.instancePath}` }));
    return { problem: invalidAnswer(errors.map(describeProblem)) };
  }
}

export function invalidAnswer(problems: readonly string[]): string {
  return `Invalid answer: ${clip(problems.join("; "), MAX_PROBLEM_CHARS)}. Send the JSON again with that fixed.`;
}
