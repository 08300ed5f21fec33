import type { JsonSchema } from "../core/calls.js";
import { anyOrder, type Member } from "./any-order.js";
import { choice, type Expression, optional, ref, repeat, sequence, type Term } from "./expressions.js";
import type { Rules } from "./rules.js";
import { type ArrayShape, type ObjectShape, type Shape, shapesOf } from "./shapes.js";

/** A way to write values, such as JSON. */
export interface ValueSyntax {
  /** Names the file `<name>-values.gbnf` and its rules `<name>-value`, `-key`, `-string` and `-space`. */
  readonly name: "json" | "gemma";
  key(key: string): string;
  constant(value: unknown): string;
  /** A string of `min` to `max` characters, where the syntax can count them. */
  countedString?(min: number, max: number): Expression;
}

/** Turns one tool's schema into rules. */
export class ValueRules {
  readonly #known = new Map<unknown, Expression>();
  readonly #space: Expression;
  readonly #comma: Expression;

  constructor(
    private readonly rules: Rules,
    private readonly syntax: ValueSyntax,
    private readonly root: JsonSchema,
  ) {
    rules.include("scalars", `${syntax.name}-values`);
    this.#space = this.#static("space");
    this.#comma = sequence(",", this.#space);
  }

  schema(schema: unknown, hint: string): Expression {
    const shapes = shapesOf(schema, this.root);
    const build = (): Expression => choice(shapes.map((shape) => this.shape(shape, hint)));
    const nests = shapes.some(({ kind }) => kind === "object" || kind === "array");
    return nests ? this.rules.once(this.#known, schema, hint, build) : build();
  }

  shape(shape: Shape, hint: string): Term {
    switch (shape.kind) {
      case "any":
        return this.#static("value");
      case "boolean":
        return ref("boolean");
      case "constant":
        return this.syntax.constant(shape.value);
      case "integer":
        return ref(shape.signed ? "integer" : "natural");
      case "number":
        return ref(shape.signed ? "number" : "unsigned-number");
      case "string": {
        const counted = shape.min > 0 || shape.max < Infinity;
        return (counted && this.syntax.countedString?.(shape.min, shape.max)) || this.#static("string");
      }
      case "array":
        return sequence("[", this.#space, this.#items(shape, hint), this.#space, "]");
      case "object":
        return sequence("{", this.#space, this.#members(shape, hint), this.#space, "}");
    }
  }

  #members(shape: ObjectShape, hint: string): Expression {
    const members = objectMembers(this.rules, shape, hint, (key, schema, memberHint) =>
      sequence(
        key === undefined ? this.#static("key") : this.syntax.key(key),
        ":",
        this.#space,
        this.schema(schema, memberHint),
      ),
    );
    return anyOrder(this.rules, hint, members, this.#comma);
  }

  #items({ leading, items, min, max }: ArrayShape, hint: string): Term {
    const item = (schema: unknown): Expression => this.rules.add(`${hint}-item`, this.schema(schema, `${hint}-item`));
    const further = items === undefined ? undefined : item(items);
    const slots = (leading.length > 0 || !further ? leading.map(item) : [further]).slice(0, max);
    const [fewest, most] = [Math.max(0, min - slots.length), max - slots.length];
    const rest = further && most > 0 ? repeat(this.rules.add(hint, sequence(this.#comma, further)), fewest, most) : "";
    return slots.reduceRight<Term>((following, slot, index) => {
      const from = this.rules.add(`${hint}-items`, sequence(index > 0 ? this.#comma : "", slot, following));
      return index < min ? from : optional(from);
    }, rest);
  }

  #static(rule: "value" | "key" | "string" | "space"): Expression {
    return ref(`${this.syntax.name}-${rule}`);
  }
}

/** A rule for each of an object's members. `write` gets no key for the member that stands for unlisted ones. */
export function objectMembers(
  rules: Rules,
  shape: ObjectShape,
  hint: string,
  write: (key: string | undefined, schema: unknown, hint: string) => Expression,
): Member[] {
  const member = (key: string | undefined, schema: unknown, occurs: Member["occurs"]): Member => {
    const memberHint = `${hint}-${key ?? "any"}`;
    return { body: rules.add(memberHint, write(key, schema, memberHint)), occurs };
  };
  return [
    ...shape.properties.map(({ key, schema, required }) => member(key, schema, required ? "once" : "optional")),
    ...(shape.others === undefined ? [] : [member(undefined, shape.others, "repeatedly")]),
  ];
}
