import { control, untrusted } from "../../core/segments.js";
import { choice, repeat, sequence, type Term } from "../../grammar/expressions.js";
import { textUntil } from "../../grammar/text-until.js";
import { framed } from "../framing.js";
import type { CallSyntax, Frame } from "../profile.js";
import { parseTextArguments, spellTextArguments, textArgumentRules } from "./text-arguments.js";

interface Tags {
  /** Around the tool's name. Where nothing closes it, it runs to the next tag. */
  readonly name: Frame;
  /** Around a key, up to its value. */
  readonly key: Frame;
  readonly valueEnd: string;
  readonly afterValue?: string;
  /** After the last argument. */
  readonly end?: string;
}

/** A `<tool_call>` whose values stand between tags, with no line breaks around them. */
export function taggedCalls({ name: nameTags, key: keyTags, valueEnd, afterValue = "", end = "" }: Tags): CallSyntax {
  return {
    open: "<tool_call>",
    close: "</tool_call>",
    afterProse: "",
    separator: "",
    rawStrings: true,

    grammar(rules, tools) {
      const { character, tail } = textUntil(rules, "argument", [valueEnd]);
      const held = (key: Term, value: Term) => sequence(keyTags[0], key, keyTags[1], value, valueEnd + afterValue);
      const anyText = (key: Term) => held(key, sequence(repeat(character, 0), tail));
      const named = tools.map((tool) => {
        const args = textArgumentRules(rules, { notInKey: "<>\n", valueEnd, anyText, held }, tool);
        return rules.add(tool.name, sequence(tool.name + nameTags[1], args));
      });
      return sequence(nameTags[0], choice(named), end);
    },

    parse(scanner, tools) {
      scanner.expect(nameTags[0]);
      const name = nameTags[1] ? scanner.until(nameTags[1]) : scanner.match(/[^<]+/y, "a tool's name");
      const texts: [string, string][] = [];
      while (scanner.take(keyTags[0])) {
        texts.push([scanner.until(keyTags[1]), scanner.until(valueEnd)]);
        scanner.expect(afterValue);
      }
      scanner.expect(end);
      return { name, args: parseTextArguments(texts, tools.find((tool) => tool.name === name)?.schema ?? {}) };
    },

    render: ({ name, args }) => [
      ...framed(nameTags, untrusted(name)),
      ...spellTextArguments(args).flatMap(([key, text]) => [
        ...framed(keyTags, untrusted(key)),
        untrusted(text),
        control(valueEnd + afterValue),
      ]),
      control(end),
    ],
  };
}
