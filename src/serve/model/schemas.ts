import { isDeepStrictEqual } from "node:util";
import type { ValidateFunction } from "ajv";
import { LRUCache } from "lru-cache";
import type { JsonSchema, ToolCall, ToolSpec } from "../../core/calls.js";
import { messageOf } from "../../core/errors.js";
import { jsonText } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { AnswerSchema } from "../../tools/schema/answer-schema.js";
import { describeProblem, invalidArguments } from "../../tools/schema/problems.js";
import { SchemaCompiler } from "../../tools/schema/schema-compiler.js";
import { withoutNoise } from "../../tools/schema/without-noise.js";
import { invalid } from "../errors.js";
import type { ServeRequest } from "../request.js";

const NO_ARGUMENTS = { type: "object", properties: {} };
/** The cache is weighed in characters of schema. An Ajv costs as much as this many by itself. */
const AJV_WEIGHT = 250_000;
const CACHE_WEIGHT = 8 * AJV_WEIGHT;

/** A request's tools and response format, compiled. */
export class Schemas {
  readonly tools: readonly ToolSpec[];
  /** Those that the head of the prompt declares. */
  readonly listed: readonly ToolSpec[];
  readonly json: JsonSchema | undefined;
  readonly #byTool = new Map<string, ValidateFunction>();
  readonly #answer: AnswerSchema | undefined;
  // Ajv keeps all that it has compiled, so it must not outlive these.
  readonly #compiler = new SchemaCompiler();

  constructor({ tools, json }: Pick<ServeRequest, "tools" | "json">) {
    const specs = new Map<string, ToolSpec>();
    for (const { name, description, schema: sent, param } of tools) {
      const schema = withoutNoise(sent && Object.keys(sent).length > 0 ? sent : NO_ARGUMENTS);
      const spec = { name, description, schema };
      if (!isDeepStrictEqual(specs.get(name) ?? spec, spec)) {
        throw invalid(param.replace(/\w+$/, "name"), `Two tools are named "${name}": rename one.`);
      }
      specs.set(name, spec);
      this.#byTool.set(name, this.#compileArguments(schema, param));
    }
    const inHistory = new Set(tools.flatMap((tool) => (tool.inHistory ? tool.name : [])));
    this.tools = [...specs.values()];
    this.listed = this.tools.filter(({ name }) => !inHistory.has(name));
    this.#answer = json && new AnswerSchema(json, this.#compiler);
    this.json = this.#answer?.json;
  }

  /** In words for the model. */
  problemWithCall({ name, args }: ToolCall): string | undefined {
    const accepts = this.#byTool.get(name);
    if (!accepts) return invalidArguments(name, ["there is no such tool"]);
    return accepts(args) ? undefined : invalidArguments(name, (accepts.errors ?? []).map(describeProblem));
  }

  problemWithAnswer(text: string): string | undefined {
    return this.#answer?.read(text).problem;
  }

  #compileArguments(schema: JsonSchema, param: string): ValidateFunction {
    try {
      return this.#compiler.compileArguments(schema);
    } catch (error) {
      throw invalid(param, `${param} is not a usable JSON Schema: ${clip(messageOf(error), 300)}.`);
    }
  }
}

/** A client sends the same tools with every request, and their grammar is cached by the identity of the list. */
export class SchemaCache {
  readonly #known = new LRUCache<string, Schemas>({
    maxSize: CACHE_WEIGHT,
    sizeCalculation: (_, key) => AJV_WEIGHT + key.length,
  });

  for({ tools, json }: ServeRequest): Schemas {
    const key = jsonText([tools, json]);
    const schemas = this.#known.get(key) ?? new Schemas({ tools, json });
    this.#known.set(key, schemas);
    return schemas;
  }
}
