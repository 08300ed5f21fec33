import type { JsonSchema } from "../../core/calls.js";
import { digitsOf, recordOf, type Written } from "../../core/digits.js";
import { isRecord, parseJson, spacedJson } from "../../core/json.js";
import { untrusted } from "../../core/segments.js";
import { anyOrder } from "../../grammar/any-order.js";
import { choice, type Expression, ref, sequence, type Term } from "../../grammar/expressions.js";
import { argumentShapes, type Shape, shapesOf } from "../../grammar/shapes.js";
import { objectMembers, ValueRules } from "../../grammar/values.js";
import type { CallSyntax } from "../profile.js";
import { JSON_VALUES } from "./json-calls.js";

const PARAMETER_END = "\n</parameter>";

/** Qwen3.5's template writes these as Python does; later ones as JSON. */
const PYTHON_CONSTANTS = new Map<string, unknown>([
  ["True", true],
  ["False", false],
  ["None", null],
]);

/** `<tool_call><function=N><parameter=K>text</parameter></function></tool_call>`, a tag a line. */
export const XML_CALLS: CallSyntax = {
  open: "<tool_call>",
  close: "</tool_call>",
  afterProse: "\n\n",
  separator: "\n",
  rawStrings: true,

  grammar(rules, tools) {
    rules.include("xml-values");
    const named = tools.map(({ name, schema: root }) => {
      const values = new ValueRules(rules, JSON_VALUES, root);
      const parameter = (key: string | undefined, schema: unknown, hint: string): Expression => {
        const value = choice(shapesOf(schema, root).map((shape) => valueLines(values, shape, hint)));
        return sequence("<parameter=", key ?? ref("xml-key"), ">", value, `${PARAMETER_END}\n`);
      };
      const parameters = argumentShapes(root).map((shape) =>
        anyOrder(rules, name, objectMembers(rules, shape, name, parameter), ""),
      );
      return rules.add(name, sequence(`${name}>\n`, choice(parameters)));
    });
    return sequence("\n<function=", choice(named), "</function>\n");
  },

  parse(scanner, tools) {
    scanner.expect("\n<function=");
    const name = scanner.until(">\n");
    const schema = tools.find((tool) => tool.name === name)?.schema ?? {};
    const args: [string, Written][] = [];
    while (scanner.take("<parameter=")) {
      const key = scanner.until(">");
      const text = scanner.until(PARAMETER_END).slice(1);
      args.push([key, { value: parameterValue(text, parameterShapes(schema, key)), text }]);
      scanner.expect("\n");
    }
    scanner.expect("</function>\n");
    return { name, args: recordOf(args) };
  },

  render({ name, args }) {
    const parameters = Object.entries(args).map(
      ([key, value]) => `<parameter=${key}>\n${digitsOf(args, key) ?? spell(value)}${PARAMETER_END}\n`,
    );
    return [untrusted(`\n<function=${name}>\n${parameters.join("")}</function>\n`)];
  },
};

function spell(value: unknown): string {
  return typeof value === "string" ? value : spacedJson(value);
}

function valueLines(values: ValueRules, shape: Shape, hint: string): Term {
  if (shape.kind === "string" || shape.kind === "any") return ref("xml-text");
  const python = [...PYTHON_CONSTANTS].filter(([, value]) => admits(shape, value)).map(([spelling]) => spelling);
  return sequence(
    "\n",
    choice([shape.kind === "constant" ? spell(shape.value) : values.shape(shape, hint), ...python]),
  );
}

function parameterShapes(root: JsonSchema, key: string): Shape[] {
  return argumentShapes(root).flatMap(({ properties, others }) => {
    const schema = properties.find((property) => property.key === key)?.schema ?? others;
    return schema === undefined ? [] : shapesOf(schema, root);
  });
}

/** Only the schema tells `7` the number from `7` the text. */
function parameterValue(text: string, shapes: readonly Shape[]): unknown {
  if (shapes.some((shape) => shape.kind === "constant" && shape.value === text)) return text;
  const value = PYTHON_CONSTANTS.has(text) ? PYTHON_CONSTANTS.get(text) : parseJson(text);
  const typed = value !== undefined && typeof value !== "string" && shapes.some((shape) => admits(shape, value));
  return typed ? value : text;
}

function admits(shape: Shape, value: unknown): boolean {
  switch (shape.kind) {
    case "any":
      return true;
    case "constant":
      return spacedJson(shape.value) === spacedJson(value);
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
