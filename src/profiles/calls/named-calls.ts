import { isRecord, parseJson, spacedJson } from "../../core/json.js";
import { literally } from "../../core/patterns.js";
import { control, untrusted } from "../../core/segments.js";
import { choice, sequence } from "../../grammar/expressions.js";
import { oneOfTexts } from "../../grammar/text-set.js";
import { ValueRules } from "../../grammar/values.js";
import type { CallSyntax } from "../profile.js";
import { JSON_VALUES, jsonUpTo } from "./json-calls.js";
import { MalformedCall, type Scanner } from "./scanner.js";

/** `open`, the tool's name, one of `beforeArguments`, and the arguments as JSON. Nothing closes it. */
export function namedCalls(open: string, beforeArguments: readonly string[]): CallSyntax {
  const before = new RegExp(beforeArguments.map(literally).join("|"), "y");
  const name = new RegExp(`[^{]+?(?=${before.source})`, "y");
  return {
    open,
    close: "",
    afterProse: "",
    separator: "",
    rawStrings: false,

    grammar(rules, tools) {
      const between = rules.add("before-arguments", oneOfTexts(rules, "before-arguments", beforeArguments));
      const named = tools.map((tool) =>
        rules.add(
          tool.name,
          sequence(
            tool.name,
            between,
            new ValueRules(rules, JSON_VALUES, tool.schema).arguments(tool.name, tool.narrowed),
          ),
        ),
      );
      return choice(named);
    },

    parse(scanner) {
      const tool = scanner.match(name, "a tool's name");
      scanner.match(before, "arguments");
      const args = parseJson(objectText(scanner));
      if (!isRecord(args)) throw new MalformedCall("expected arguments in JSON");
      return { name: tool, args };
    },

    render: (call) => [untrusted(call.name), control(beforeArguments[0] ?? ""), untrusted(spacedJson(call.args))],
  };
}

/** Up to the brace that closes the first one. */
function objectText(scanner: Scanner): string {
  let json = "";
  let depth = 0;
  do {
    json += jsonUpTo(scanner, /[^"{}]*/y);
    const brace = scanner.match(/[{}]/y, "the end of the arguments");
    depth += brace === "{" ? 1 : -1;
    json += brace;
  } while (depth > 0);
  return json;
}
