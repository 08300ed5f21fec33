import type { JsonSchema, Narrowing, Texts } from "../core/calls.js";
import { anyOrder, type Member, stateCount } from "./any-order.js";
import { choice, type Expression, optional, ref, repeat, sequence, type Term } from "./expressions.js";
import { isPlainKey } from "./keys.js";
import { narrowedText, type Spelling, textsFor } from "./narrowed-text.js";
import type { Rules } from "./rules.js";
import { type ArrayShape, argumentShapes, type ObjectShape, type Shape, shapesOf } from "./shapes.js";
import { oneOfTexts } from "./text-set.js";
import { withFewParses } from "./unions.js";

/** A way to write values, such as JSON. */
export interface ValueSyntax {
  /** Names the file `<name>-values.gbnf` and its rules `<name>-value`, `-key`, `-string` and `-space`. */
  readonly name: "json" | "gemma";
  key(key: string): string;
  /** Any key but these, which are plain. */
  unlistedKey(rules: Rules, hint: string, listed: readonly string[]): Expression;
  constant(value: unknown): string;
  /** On either side of a string. */
  readonly quote: string;
  readonly spell: Spelling;
  /** A string of `min` to `max` characters, where the syntax can count them. */
  countedString?(min: number, max: number): Expression;
}

/** In rules, for one schema. Past it, or past the depth, a value may be anything and only the validator checks it. */
const BUDGET = { least: 1000, perCharacter: 0.5, most: 10_000 };
const MAX_DEPTH = 48;
const CHARACTERS_PER_RULE = 100;

/** Turns one tool's schema into rules. `parses` is how many parses of the text are under way where a value starts. */
export class ValueRules {
  readonly #known = new Map<readonly Shape[], Map<number, Expression>>();
  readonly #space: Expression;
  readonly #comma: Expression;
  #budget: number;
  #depth = 0;

  constructor(
    private readonly rules: Rules,
    private readonly syntax: ValueSyntax,
    private readonly root: JsonSchema,
  ) {
    rules.include("scalars", `${syntax.name}-values`);
    this.#space = this.#static("space");
    this.#comma = sequence(",", this.#space);
    this.#budget = Math.min(BUDGET.least + BUDGET.perCharacter * JSON.stringify(root).length, BUDGET.most);
  }

  /** The object of arguments that the root schema describes. */
  arguments(hint: string, narrowed: readonly Narrowing[] = [{}]): Expression {
    const shapes = argumentShapes(this.root);
    return choice(narrowed.flatMap((each) => shapes.map((shape) => this.#object(shape, hint, shapes.length, each))));
  }

  schema(schema: unknown, hint: string, parses: number = 1): Term {
    const shapes = shapesOf(schema, this.root);
    const [only] = shapes;
    if (only && shapes.length === 1 && costOf(only) === 0) return this.shape(only, hint);
    const byParses = this.#known.get(shapes) ?? new Map<number, Expression>();
    this.#known.set(shapes, byParses);
    return this.rules.once(byParses, parses, hint, () => this.union(shapes, hint, parses));
  }

  union(shapes: readonly Shape[], hint: string, parses: number): Term {
    const few = withFewParses(shapes, this.root, parses);
    if (this.#depth >= MAX_DEPTH || !this.afford(few)) return this.#static("value");
    const constants = few.flatMap((shape) => (shape.kind === "constant" ? [this.syntax.constant(shape.value)] : []));
    const alike = ({ kind }: Shape): number => few.filter((shape) => shape.kind === kind).length;
    this.#depth++;
    const rest = few.flatMap((shape) =>
      shape.kind === "constant" ? [] : this.shape(shape, hint, parses * alike(shape)),
    );
    this.#depth--;
    return choice([...(constants.length > 0 ? [oneOfTexts(this.rules, hint, constants)] : []), ...rest]);
  }

  /** Takes what these shapes cost from the budget, if it has that much. */
  afford(shapes: readonly Shape[]): boolean {
    const cost = shapes.reduce((sum, shape) => sum + costOf(shape), 0);
    if (cost > this.#budget) return false;
    this.#budget -= cost;
    return true;
  }

  shape(shape: Shape, hint: string, parses: number = 1): Term {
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
        return sequence("[", this.#space, this.#items(shape, hint, parses), this.#space, "]");
      case "object":
        return this.#object(shape, hint, parses);
    }
  }

  #object(anyKeys: ObjectShape, hint: string, parses: number, narrowing: Narrowing = {}): Expression {
    const shape = withPlainKeys(anyKeys);
    const listed = shape.properties.map(({ key }) => key);
    const unlisted = (): Expression =>
      listed.length > 0 ? this.syntax.unlistedKey(this.rules, hint, listed) : this.#static("key");
    const members = objectMembers(this.rules, shape, hint, (key, schema, memberHint) =>
      sequence(
        key === undefined ? unlisted() : this.syntax.key(key),
        ":",
        this.#space,
        this.#narrowed(textsFor(narrowing, key), memberHint) ?? this.schema(schema, memberHint, parses),
      ),
    );
    return sequence("{", this.#space, anyOrder(this.rules, hint, members, this.#comma), this.#space, "}");
  }

  #narrowed(texts: Texts | undefined, hint: string): Expression | undefined {
    const { quote, spell } = this.syntax;
    const inside = texts && narrowedText(this.rules, hint, texts, spell);
    return inside && sequence(quote, inside, quote);
  }

  #items({ leading, items, min, max }: ArrayShape, hint: string, parses: number): Term {
    const item = (schema: unknown): Expression =>
      this.rules.add(`${hint}-item`, this.schema(schema, `${hint}-item`, parses));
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

/** About how many rules a shape takes by itself. Those that llama.cpp makes of a repetition are small. */
function costOf(shape: Shape): number {
  const repeated = ({ min, max }: { min: number; max: number }): number => (max < Infinity ? max : min) / 16;
  switch (shape.kind) {
    case "constant":
      return String(shape.value).length / CHARACTERS_PER_RULE;
    case "string":
      return repeated(shape);
    case "array":
      return 3 + 2 * shape.leading.length + repeated(shape);
    case "object": {
      const keyCharacters = shape.properties.reduce((sum, { key }) => sum + key.length, 0);
      const forKeys = shape.others === undefined ? keyCharacters / CHARACTERS_PER_RULE : keyCharacters;
      return stateCount(shape.properties) + shape.properties.length + forKeys;
    }
    default:
      return 0;
  }
}

/** Only a plain key can be told from the unlisted ones, so in an open object any other counts as unlisted. */
function withPlainKeys(shape: ObjectShape): ObjectShape {
  const properties = shape.properties.filter(({ key }) => isPlainKey(key));
  const unchanged = shape.others === undefined || properties.length === shape.properties.length;
  return unchanged ? shape : { kind: "object", properties, others: true };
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
