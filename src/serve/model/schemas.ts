import type { ValidateFunction } from "ajv";
import type { JsonSchema, ToolCall, ToolSpec } from "../../core/calls.js";
import { messageOf } from "../../core/errors.js";
import { parseJson } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { describeProblem, invalidArguments } from "../../tools/schema/problems.js";
import { SchemaCompiler } from "../../tools/schema/schema-compiler.js";
import { withoutNoise } from "../../tools/schema/without-noise.js";
import { invalid } from "../errors.js";
import { Lru } from "../lru.js";
import type { ChatRequest } from "../request.js";

const NO_ARGUMENTS = { type: "object", properties: {} };
/** The cache is weighed in characters of schema. An Ajv costs as much as this many by itself. */
const AJV_WEIGHT = 250_000;
const CACHE_WEIGHT = 8 * AJV_WEIGHT;

/** A request's tools and response format, compiled. */
export class Schemas {
  readonly tools: readonly ToolSpec[];
  readonly json: JsonSchema | undefined;
  readonly #byTool = new Map<string, ValidateFunction>();
  readonly #answer: ValidateFunction | undefined;
  // Ajv keeps all that it has compiled, so it must not outlive these.
  #compiler: SchemaCompiler | undefined;

  constructor({ tools = [], response_format: format }: ChatRequest) {
    this.tools = tools.map(({ function: { name, description, parameters } }, index) => {
      const param = `tools[${index}].function`;
      if (this.#byTool.has(name)) throw invalid(`${param}.name`, `Two tools are named "${name}": rename one.`);
      const schema = withoutNoise(parameters && Object.keys(parameters).length > 0 ? parameters : NO_ARGUMENTS);
      this.#byTool.set(name, this.#compile(schema, `${param}.parameters`));
      return { name, description: description ?? "", schema };
    });
    if (format === undefined || format.type === "text") return;
    this.json = format.type === "json_schema" ? withoutNoise(format.json_schema.schema) : { type: "object" };
    // The compiler takes objects only. The $id keeps the schema's references pointing into itself.
    const wrapped = { properties: { answer: { $id: "curb:answer", ...this.json } } };
    this.#answer = this.#compile(wrapped, "response_format.json_schema.schema");
  }

  /** In words for the model. */
  problemWithCall({ name, args }: ToolCall): string | undefined {
    const problems = problemsOf(this.#byTool.get(name), args);
    return problems && invalidArguments(name, problems);
  }

  problemWithAnswer(text: string): string | undefined {
    if (!this.#answer) return undefined;
    const answer = parseJson(text);
    const problems = answer === undefined ? ["it is not JSON"] : problemsOf(this.#answer, { answer });
    return problems && `Invalid answer: ${clip(problems.join("; "), 600)}. Send the JSON again with that fixed.`;
  }

  #compile(schema: JsonSchema, param: string): ValidateFunction {
    this.#compiler ??= new SchemaCompiler();
    try {
      return this.#compiler.compile(schema);
    } catch (error) {
      throw invalid(param, `${param} is not a usable JSON Schema: ${clip(messageOf(error), 300)}.`);
    }
  }
}

function problemsOf(accepts: ValidateFunction | undefined, value: unknown): string[] | undefined {
  if (!accepts) return ["there is no such tool"];
  return accepts(value) ? undefined : (accepts.errors ?? []).map(describeProblem);
}

/** A client sends the same tools with every request, and their grammar is cached by the identity of the list. */
export class SchemaCache {
  readonly #known = new Lru<Schemas>(CACHE_WEIGHT);

  for(request: ChatRequest): Schemas {
    const key = JSON.stringify([request.tools, request.response_format]);
    const schemas = this.#known.get(key) ?? new Schemas(request);
    this.#known.set(key, schemas, AJV_WEIGHT + key.length);
    return schemas;
  }
}
