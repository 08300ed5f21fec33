import { Ajv, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import type { JsonSchema } from "../../core/calls.js";

/** Ajv asks for Unicode mode, which rejects harmless escapes such as `\-` that schemas in the wild are full of. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

const OPTIONS: Options = {
  strict: false,
  validateFormats: false,
  validateSchema: false,
  allErrors: true,
  ownProperties: true,
  logger: false,
  // A validator runs a few times at most, so compiling it is the cost that matters.
  code: { optimize: false, regExp: Object.assign(lenientRegExp, { code: "lenientRegExp" }) },
};

/** Compiles schemas of draft 2020-12 or draft 7, which must carry no `$schema`. */
export class SchemaCompiler {
  // Ajv throws on draft 4's `id`, where it ignores every other unknown keyword.
  readonly #drafts = [new Ajv2020(OPTIONS).removeKeyword("id"), new Ajv(OPTIONS).removeKeyword("id")] as const;

  /** Throws when the schema is broken. */
  compile(schema: JsonSchema): ValidateFunction {
    if ((schema.type ?? "object") !== "object") throw new Error("its schema must describe an object of arguments");
    // Such a validator returns a promise, which would pass for "valid".
    if (schema.$async) throw new Error("its schema must not be $async");
    const [newest] = this.#drafts;
    const ajv = this.#drafts.find((draft) => draft.validateSchema(schema));
    if (!ajv) throw new Error(newest.errorsText(newest.errors?.slice(0, 1), { dataVar: "schema" }));
    try {
      return ajv.compile(schema);
    } finally {
      // Two tools may use the same $id.
      ajv.removeSchema();
    }
  }
}
