import { describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { PLAIN_JSON } from "../../src/profiles/plain.js";
import { QWEN_JSON, QWEN_XML, SMOLLM3 } from "../../src/profiles/qwen-think.js";
import { PROFILES, profileId, selectProfile } from "../../src/profiles/select.js";
import { byCurb, byTemplate, differ, READ, results, step, TAG, user, wrap } from "../support/conversation.js";
import { realTemplate } from "../support/templates.js";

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

const shortened = (text) =>
  differ(differ(text, /<parameter=example_parameter_2>.*?<\/parameter>\n/s, ""), /\n\n<IMPORTANT>.*<\/IMPORTANT>/s, "");
const named = (id) => selectProfile(id, undefined);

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

describe("GLM-4.7", () => {
  const template = realTemplate("GLM-4.7-Flash");

  test("renders tools, thoughts, calls and results exactly, on and off", () => {
    expect(byCurb(named("glm"), THINKING_TURN)).toBe(byTemplate(template, THINKING_TURN, { wrap }));
    expect(byCurb(named("glm"), turn("", ""), "disabled")).toBe(
      byTemplate(template, turn("", ""), { wrap, enable_thinking: false }),
    );
  });

  test("keeps the reasoning of earlier turns, as its template can", () => {
    expect(byCurb(named("glm"), TWO_TURNS)).toBe(byTemplate(template, TWO_TURNS, { wrap, clear_thinking: false }));
  });
});

describe("gpt-oss", () => {
  const options = { wrap, adapt: ({ reasoning }) => ({ thinking: reasoning }) };
  // Its template indents a nested object's members by accident.
  const expected = (entries) =>
    differ(byTemplate(realTemplate("openai-gpt-oss-120b"), entries, options), /line: \s+number\}/, "line: number,\n}");

  test("renders tools, thoughts, calls and results exactly", () => {
    const entries = [
      user("Go."),
      step("Look.", "", READ),
      results(["read", 'a "b"\nc']),
      step("Now.", "", TAG),
      results(["tag", "ok"]),
    ];
    expect(byCurb(named("harmony"), entries)).toBe(expected(entries));
  });

  test("keeps the reasoning of earlier turns, and off is an empty analysis", () => {
    const analysis = (text) => `<|channel|>analysis<|message|>${text}<|end|><|start|>assistant`;
    expect(byCurb(named("harmony"), TWO_TURNS, "disabled")).toBe(
      differ(expected(TWO_TURNS), "<|channel|>final", `${analysis("They greet me.")}$&`) + analysis(""),
    );
  });
});

describe("Mistral", () => {
  const options = { wrap, bos_token: "<s>", eos_token: "</s>" };

  test.each([[THINKING_TURN], [TWO_TURNS]])("renders Devstral exactly", (entries) => {
    expect(byCurb(named("mistral"), entries)).toBe(
      byTemplate(realTemplate("unsloth-mistral-Devstral-Small-2507"), entries, options),
    );
  });

  test("renders Ministral's thoughts exactly, and keeps its default instruction to think", () => {
    const template = realTemplate("mistralai-Ministral-3-14B-Reasoning-2512");
    const adapt = ({ reasoning, prose }) => ({
      content: [
        { type: "thinking", thinking: reasoning },
        { type: "text", text: prose },
      ],
    });
    const instruction = template.match(/default_system_message = '(.*)'/)[1].replaceAll("\\n", "\n");
    const expected = differ(
      byTemplate(template, THINKING_TURN, { ...options, adapt }),
      "Be brief.",
      `${instruction}\n\n$&`,
    );
    expect(byCurb(named("mistral:think"), THINKING_TURN)).toBe(expected);
    expect(byCurb(named("mistral:think"), THINKING_TURN, "disabled")).toBe(`${expected}[THINK][/THINK]`);
  });
});

test.each([
  ["plain:qwen3-coder", "Qwen3-Coder"],
  ["qwen-think:nemotron", "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16"],
  ["qwen-think:step", "StepFun3.5-Flash"],
])("%s differs from its template only in a shorter explanation of the format", (id, name) => {
  expect(byCurb(named(id), THINKING_TURN)).toBe(
    shortened(byTemplate(realTemplate(name), THINKING_TURN, { bos_token: "" })),
  );
});

test.each(PROFILES.map((profile) => [profileId(profile), profile]))("%s only appends", (_, profile) => {
  const sampled = { text: `anything${profile.thought?.close}`, tokens: [1] };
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
