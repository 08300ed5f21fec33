import { untrusted } from "../../core/segments.js";
import { choice, optional, ref, repeat, sequence } from "../../grammar/expressions.js";
import { textUntil } from "../../grammar/text-until.js";
import type { CallSyntax } from "../profile.js";
import {
  parseTextArguments,
  spellTextArguments,
  type TextArgumentSyntax,
  textArgumentRules,
} from "./text-arguments.js";

const PARAMETER_END = "\n</parameter>";

const PARAMETERS: TextArgumentSyntax = {
  notInKey: ">\n",
  valueEnd: PARAMETER_END,
  anyText: (key) => sequence("<parameter=", key, ">", ref("xml-text"), `${PARAMETER_END}\n`),
  held: (key, value) => sequence("<parameter=", key, ">\n", value, `${PARAMETER_END}\n`),
};

/** `<tool_call><function=N><parameter=K>text</parameter></function></tool_call>`, a tag a line. */
export const XML_CALLS: CallSyntax = {
  open: "<tool_call>",
  close: "</tool_call>",
  afterProse: "\n\n",
  separator: "\n",
  rawStrings: true,

  grammar(rules, tools) {
    const { character, run, tail } = textUntil(rules, "xml", [PARAMETER_END]);
    // It starts with the line break after the tag, which an empty value shares with the end.
    rules.define("xml-text", sequence(optional(sequence(run, repeat(character, 0))), tail));
    const named = tools.map((tool) =>
      rules.add(tool.name, sequence(`${tool.name}>\n`, textArgumentRules(rules, PARAMETERS, tool))),
    );
    return sequence("\n<function=", choice(named), "</function>\n");
  },

  parse(scanner, tools) {
    scanner.expect("\n<function=");
    const name = scanner.until(">\n");
    const texts: [string, string][] = [];
    while (scanner.take("<parameter=")) {
      const key = scanner.match(/.*?(?=>\n)/sy, "a parameter's name");
      texts.push([key, scanner.until(PARAMETER_END).slice(">\n".length)]);
      scanner.expect("\n");
    }
    scanner.expect("</function>\n");
    return { name, args: parseTextArguments(texts, tools.find((tool) => tool.name === name)?.schema ?? {}) };
  },

  render({ name, args }) {
    const parameters = spellTextArguments(args).map(([key, text]) => `<parameter=${key}>\n${text}${PARAMETER_END}\n`);
    return [untrusted(`\n<function=${name}>\n${parameters.join("")}</function>\n`)];
  },
};
