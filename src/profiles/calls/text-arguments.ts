import type { JsonSchema, Narrowing, ToolSpec } from "../../core/calls.js";
import { digitsOf, recordOf } from "../../core/digits.js";
import { isRecord, parseJson, spacedJson } from "../../core/json.js";
import { anyOrder } from "../../grammar/any-order.js";
import { characterClass, choice, type Expression, sequence, type Term } from "../../grammar/expressions.js";
import { unlistedKey } from "../../grammar/keys.js";
import { narrowedText, rawUntil, textsFor } from "../../grammar/narrowed-text.js";
import type { Rules } from "../../grammar/rules.js";
import type { ObjectShape, Shape } from "../../grammar/shape.js";
import { argumentShapes, shapesOf } from "../../grammar/shapes.js";
import { oneOfTexts } from "../../grammar/text-set.js";
import { objectMembers, ValueRules } from "../../grammar/values.js";
import { JSON_VALUES } from "./json-calls.js";

/** Qwen3.5's template writes these as Python does; later ones as JSON. */
const PYTHON_CONSTANTS = new Map<string, unknown>([
  ["True", true],
  ["False", false],
  ["None", null],
]);

/** A notation that puts each argument between tags: a string as it is, and any other value as JSON. */
export interface TextArgumentSyntax {
  /** What a key that the schema does not list can't hold. */
  readonly notInKey: string;
  readonly valueEnd: string;
  /** An argument with any text for its value. */
  anyText(key: Term): Expression;
  /** An argument whose value is held to `value`. */
  held(key: Term, value: Term): Expression;
}

export function textArgumentRules(
  rules: Rules,
  syntax: TextArgumentSyntax,
  { name: hint, schema: root, narrowed = [{}] }: ToolSpec,
): Expression {
  const values = new ValueRules(rules, JSON_VALUES, root);
  const objects = argumentShapes(root);
  const keyCharacter = (excluded: string): Expression => characterClass(syntax.notInKey + excluded, true);

  function argument(key: Term, shapes: readonly Shape[], valueHint: string): Expression {
    const constants = shapes.filter((shape) => shape.kind === "constant");
    if (shapes.some(({ kind }) => kind === "string" || kind === "any") || !values.afford(constants)) {
      return syntax.anyText(key);
    }
    const python = [...PYTHON_CONSTANTS].filter(([, value]) => shapes.some((shape) => admits(shape, value)));
    const texts = [...constants.map(({ value }) => spell(value)), ...python.map(([spelling]) => spelling)];
    const rest = shapes.filter(({ kind }) => kind !== "constant");
    const options = [
      ...(texts.length > 0 ? [oneOfTexts(rules, valueHint, texts)] : []),
      ...(rest.length > 0 ? [values.union(rest, valueHint, objects.length)] : []),
    ];
    return syntax.held(key, choice(options));
  }

  const ofObject = (object: ObjectShape, narrowing: Narrowing): Expression => {
    const listed = ["", ...object.properties.map(({ key }) => key)];
    const members = objectMembers(rules, object, hint, (key, schema, memberHint) => {
      const name = key ?? unlistedKey(rules, hint, listed, keyCharacter);
      const texts = textsFor(narrowing, key);
      const held = texts && narrowedText(rules, memberHint, texts, rawUntil(syntax.valueEnd));
      return held ? syntax.held(name, held) : argument(name, shapesOf(schema, root), memberHint);
    });
    return anyOrder(rules, hint, members, sequence());
  };
  return choice(narrowed.flatMap((narrowing) => objects.map((object) => ofObject(object, narrowing))));
}

/** Only the schema tells `7` the number from `7` the text. */
export function parseTextArguments(
  texts: readonly (readonly [string, string])[],
  root: JsonSchema,
): Record<string, unknown> {
  const shapesFor = (key: string, { properties, others }: ObjectShape): readonly Shape[] => {
    const schema = properties.find((property) => property.key === key)?.schema ?? others;
    return schema === undefined ? [] : shapesOf(schema, root);
  };
  const fits = (text: string, shapes: readonly Shape[]): boolean =>
    shapes.some((shape) => admits(shape, typedValue(text, shapes)));
  const all = argumentShapes(root);
  const fitting = all.filter((object) => texts.every(([key, text]) => fits(text, shapesFor(key, object))));
  const objects = fitting.length > 0 ? fitting : all;
  return recordOf(
    texts.map(([key, text]) => {
      const shapes = objects.flatMap((object) => shapesFor(key, object));
      return [key, { value: typedValue(text, shapes), text }];
    }),
  );
}

export function spellTextArguments(args: Readonly<Record<string, unknown>>): [key: string, text: string][] {
  return Object.entries(args).map(([key, value]) => [key, digitsOf(args, key) ?? spell(value)]);
}

function spell(value: unknown): string {
  return typeof value === "string" ? value : spacedJson(value);
}

function typedValue(text: string, shapes: readonly Shape[]): unknown {
  if (shapes.some((shape) => shape.kind === "constant" && shape.value === text)) return text;
  const value = PYTHON_CONSTANTS.has(text) ? PYTHON_CONSTANTS.get(text) : parseJson(text);
  if (value === undefined || typeof value === "string" || !shapes.some((shape) => admits(shape, value))) return text;
  // Where text is as valid, it brings the digits of an id or a version even to a tool that takes ordinary numbers.
  const losesDigits = typeof value === "number" && String(value) !== text;
  return losesDigits && shapes.some((shape) => shape.kind === "string" && shape.free) ? text : value;
}

function admits(shape: Shape, value: unknown): boolean {
  switch (shape.kind) {
    case "any":
      return true;
    case "constant":
      return shape.value === value;
    case "integer":
      return Number.isInteger(value);
    case "array":
      return Array.isArray(value);
    case "object":
      return isRecord(value);
    default:
      return typeof value === shape.kind;
  }
}
