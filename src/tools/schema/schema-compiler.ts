import { createContext, Script } from "node:vm";
import type { ErrorObject, Options, ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { JsonSchema } from "../../core/calls.js";
import { relax } from "../../grammar/relax.js";
import { typesOf } from "../../grammar/schema-branches.js";
import { compilePattern } from "./pattern.js";
import { UNIQUE_ITEMS } from "./unique-items.js";

const OPTIONS: Options = {
  strict: false,
  // Digits that overflow a double must not reach a tool as Infinity.
  strictNumbers: true,
  multipleOfPrecision: 9,
  meta: false,
  validateSchema: false,
  addUsedSchema: false,
  inlineRefs: false,
  ownProperties: true,
  logger: false,
  // A validator runs a few times at most, so compiling it is the cost that matters.
  code: { optimize: false, regExp: Object.assign(compilePattern, { code: "compilePattern" }) },
};

/** Finding every problem takes exponential time in a recursive union, where stopping at the first rarely does. */
const ATTEMPTS = [
  { allErrors: true, milliseconds: 250 },
  { allErrors: false, milliseconds: 750 },
] as const;

const UNCHECKED: ErrorObject = {
  keyword: "",
  instancePath: "",
  schemaPath: "",
  params: {},
  message: "could not be checked in time, so send less",
};

/** Compiles schemas of any draft into validators that take a bounded time. A sloppy constraint is relaxed. */
export class SchemaCompiler {
  readonly #ajvs = new Map<boolean, Ajv2020>();

  /** For a tool. Throws if no object could fit the schema's `type`. */
  compileArguments(schema: JsonSchema): ValidateFunction {
    if (typesOf(schema.type)?.includes("object") === false) {
      throw new Error("its schema must describe an object of arguments");
    }
    return this.compile(schema);
  }

  /** For a value of any type. The work is done on first use, since most tools are never called. */
  compile(schema: JsonSchema): ValidateFunction {
    const compiled = new Map<boolean, ValidateFunction>();
    const problemsOf = (value: unknown): ErrorObject[] => {
      for (const { allErrors, milliseconds } of ATTEMPTS) {
        const validate = compiled.get(allErrors) ?? this.#build(schema, allErrors);
        compiled.delete(allErrors);
        const valid = within(milliseconds, () => validate(value));
        // A validator that was stopped midway is not used again.
        if (valid === undefined) continue;
        compiled.set(allErrors, validate);
        return valid ? [] : (validate.errors ?? []);
      }
      return [UNCHECKED];
    };
    const accepts = (value: unknown): boolean => {
      accepts.errors = problemsOf(value);
      return accepts.errors.length === 0;
    };
    accepts.errors = [] as ErrorObject[];
    return accepts as unknown as ValidateFunction;
  }

  #build(schema: JsonSchema, allErrors: boolean): ValidateFunction {
    const ajv =
      this.#ajvs.get(allErrors) ??
      new Ajv2020({ ...OPTIONS, allErrors }).removeKeyword("uniqueItems").addKeyword(UNIQUE_ITEMS);
    this.#ajvs.set(allErrors, ajv as Ajv2020);
    try {
      return ajv.compile(relax(schema).relaxed);
    } catch (error) {
      // A chain of hundreds of definitions overflows the stack. Only the grammar holds such a schema.
      if (error instanceof RangeError) return ajv.compile(true);
      throw error;
    }
  }
}

const callWork = new Script("work()");
const workContext = createContext({ work: undefined });

/** Only a script's timeout can stop synchronous code. Undefined if the time or the stack ran out. */
function within(timeout: number, work: () => boolean): boolean | undefined {
  workContext.work = work;
  try {
    return callWork.runInContext(workContext, { timeout });
  } catch {
    return undefined;
  } finally {
    workContext.work = undefined;
  }
}
