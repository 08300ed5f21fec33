import { isRecord } from "../../core/json.js";
import { untrusted } from "../../core/segments.js";
import { choice, sequence } from "../../grammar/expressions.js";
import { ValueRules } from "../../grammar/values.js";
import type { CallSyntax } from "../profile.js";
import { GEMMA_VALUES, parseValue, renderValue } from "./gemma-values.js";
import { MalformedCall } from "./scanner.js";

/** `<|tool_call>call:N{key:<|"|>text<|"|>}<tool_call|>` */
export const GEMMA_CALLS: CallSyntax = {
  open: "<|tool_call>",
  close: "<tool_call|>",
  afterProse: "",
  separator: "",
  rawStrings: true,

  grammar(rules, tools) {
    const named = tools.map(({ name, schema, narrowed }) =>
      rules.add(name, sequence(name, new ValueRules(rules, GEMMA_VALUES, schema).arguments(name, narrowed))),
    );
    return sequence("call:", choice(named));
  },

  parse(scanner) {
    scanner.expect("call:");
    const name = scanner.match(/[^{]+/y, "a tool's name");
    const args = parseValue(scanner);
    if (!isRecord(args)) throw new MalformedCall("expected arguments in braces");
    return { name, args };
  },

  render: ({ name, args }) => [untrusted(`call:${name}`), ...renderValue(args)],
};
