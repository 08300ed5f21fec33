import { describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { PLAIN_JSON } from "../../src/profiles/plain.js";
import { QWEN_JSON, QWEN_XML, SMOLLM3 } from "../../src/profiles/qwen-think.js";
import { detectProfile, PROFILES, profileId, selectProfile } from "../../src/profiles/select.js";
import { byCurb, byTemplate, READ, results, step, TAG, user } from "../support/conversation.js";
import { realTemplate } from "../support/templates.js";

const wrap = (tool) => ({ type: "function", function: tool });
const turn = (first, second, prose = "") => [
  user("Tag the file."),
  step(first, prose, READ, TAG),
  results(["read", "one\ntwo"], ["tag", "done"]),
  step(second, "", READ),
  results(["read", "three"]),
];
const THINKING_TURN = turn("Look first.", "Once more.", "On it.");
const TWO_TURNS = [user("Hi."), step("They greet me.", "Hello."), user("Bye.")];
const ASKED = [user("Hi.")];

/** Replaces text that must be there. */
function differ(text, from, to) {
  const changed = text.replace(from, to);
  expect(changed).not.toBe(text);
  return changed;
}

describe("Qwen3", () => {
  const template = realTemplate("Qwen-Qwen3-0.6B");

  test("differs only in opening the thought for the model", () => {
    expect(byCurb(QWEN_JSON, THINKING_TURN)).toBe(`${byTemplate(template, THINKING_TURN)}<think>\n`);
  });

  test("off is the template's own marker", () => {
    expect(byCurb(QWEN_JSON, ASKED, "disabled")).toBe(byTemplate(template, ASKED, { enable_thinking: false }));
  });

  test("deliberately keeps the reasoning of earlier turns", () => {
    const expected = differ(byTemplate(template, TWO_TURNS), "Hello.", "<think>\nThey greet me.\n</think>\n\nHello.");
    expect(byCurb(QWEN_JSON, TWO_TURNS)).toBe(`${expected}<think>\n`);
  });
});

describe("Qwen3.5", () => {
  const template = realTemplate("Qwen3.5-4B");
  const shortened = (text) =>
    differ(
      differ(text, /<parameter=example_parameter_2>.*?<\/parameter>\n/s, ""),
      /<IMPORTANT>.*<\/IMPORTANT>\n\n/s,
      "",
    );

  test("differs only in a shorter explanation of the format", () => {
    expect(byCurb(QWEN_XML, THINKING_TURN)).toBe(shortened(byTemplate(template, THINKING_TURN)));
  });

  test("off is the template's own marker, and stays in the history", () => {
    const entries = turn("", "");
    expect(byCurb(QWEN_XML, entries, "disabled")).toBe(
      shortened(byTemplate(template, entries, { enable_thinking: false })),
    );
  });
});

describe("SmolLM3", () => {
  // This copy of the template has no date and no tools. test/trained checks those against the model's own.
  const template = realTemplate("HuggingFaceTB-SmolLM3-3B");
  const withoutTools = (text) => differ(differ(text, /Today Date: .*\n/, ""), /### Tools.*?(?=<\|im_end\|>)/s, "");

  test("differs only in opening the thought for the model", () => {
    expect(withoutTools(byCurb(SMOLLM3, ASKED))).toBe(`${byTemplate(template, ASKED)}<think>\n`);
  });

  test("off is the marker alone, under a header that still says /think", () => {
    const entries = [user("Hi."), step("", "Hello."), user("Bye.")];
    const expected = differ(byTemplate(template, entries, { enable_thinking: false }), "/no_think", "/think");
    expect(withoutTools(byCurb(SMOLLM3, entries, "disabled"))).toBe(expected);
  });
});

describe("Gemma 4", () => {
  const template = realTemplate("google-gemma-4-31B-it");

  test("renders declarations, thoughts, calls and results exactly", () => {
    const entries = turn("Look first.", "Once more.");
    expect(byCurb(GEMMA_CHANNEL, entries)).toBe(byTemplate(template, entries, { wrap }));
  });

  test("off is the marker alone, under a system turn that still has <|think|>", () => {
    const off = byTemplate(template, ASKED, { wrap, enable_thinking: false });
    expect(byCurb(GEMMA_CHANNEL, ASKED, "disabled")).toBe(differ(off, "system\n", "system\n<|think|>\n"));
  });

  test("deliberately keeps the reasoning of earlier turns", () => {
    const thought = "<|channel>thought\nThey greet me.\n<channel|>";
    expect(byCurb(GEMMA_CHANNEL, TWO_TURNS)).toBe(
      differ(byTemplate(template, TWO_TURNS, { wrap }), "Hello.", `${thought}Hello.`),
    );
  });

  test("deliberately closes the model's turn before a user's that follows a result", () => {
    const entries = [user("Go."), step("", "", READ), results(["read", "x"]), user("Stop.")];
    const closed = differ(byTemplate(template, entries, { wrap }), "<tool_response|>", "<tool_response|><turn|>\n");
    expect(byCurb(GEMMA_CHANNEL, entries)).toBe(differ(closed, "<|tool_call>", `<|channel>thought\n<channel|>$&`));
  });
});

test("plain renders Qwen2.5 exactly", () => {
  const entries = turn("", "", "On it.");
  expect(byCurb(PLAIN_JSON, entries, "disabled")).toBe(byTemplate(realTemplate("Qwen-Qwen2.5-7B-Instruct"), entries));
});

test.each(PROFILES.map((profile) => [profileId(profile), profile]))("%s only appends", (_, profile) => {
  const sampled = { text: "anything", tokens: [1] };
  const entries = [...THINKING_TURN, { role: "notice", text: "Hurry." }, step("x", "Done."), user("More.")].map(
    (entry, index) =>
      entry.role === "assistant" ? { ...entry, sampled, prelude: index > 2 ? "disabled" : "bounded" } : entry,
  );
  for (const [index, entry] of entries.entries()) {
    if (entry.role !== "assistant") continue;
    const before = byCurb(profile, entries.slice(0, index), entry.prelude) + sampled.text;
    expect(byCurb(profile, entries).slice(0, before.length)).toBe(before);
  }
});

describe("detection", () => {
  test.each([
    ["Qwen-Qwen3-0.6B", "qwen-think:json"],
    ["Qwen-QwQ-32B", "qwen-think:json"],
    ["Qwen3.5-4B", "qwen-think:xml"],
    ["HuggingFaceTB-SmolLM3-3B", "qwen-think:smollm3"],
    ["google-gemma-4-31B-it", "gemma-channel:gemma"],
    ["google-gemma-4-31B-it-interleaved", "gemma-channel:gemma"],
    ["Qwen-Qwen2.5-7B-Instruct", "plain:json"],
    ["Qwen3-Coder", "plain:xml"],
    ["google-gemma-2-2b-it", undefined],
    ["LFM2-8B-A1B", undefined],
    ["GLM-4.6", undefined],
    ["meta-llama-Llama-3.1-8B-Instruct", undefined],
  ])("%s is %s", (name, expected) => {
    const profile = detectProfile(realTemplate(name));
    expect(profile && profileId(profile)).toBe(expected);
  });

  test("a named profile takes its dialect from the template unless that is named too", () => {
    expect(selectProfile("qwen-think", realTemplate("Qwen3.5-4B"))).toBe(QWEN_XML);
    expect(selectProfile("qwen-think:json", realTemplate("Qwen3.5-4B"))).toBe(QWEN_JSON);
    expect(selectProfile("qwen-think", undefined)).toBe(QWEN_JSON);
  });

  test("an unknown template names the way out", () => {
    expect(() => selectProfile(undefined, realTemplate("GLM-4.6"))).toThrow(/No profile matches.*--profile/);
  });
});
