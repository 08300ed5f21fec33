import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jsonText } from "../../src/core/json.js";
import { MalformedCall } from "../../src/profiles/calls/scanner.js";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { GLM } from "../../src/profiles/glm.js";
import { HARMONY } from "../../src/profiles/harmony.js";
import { MIMO } from "../../src/profiles/mimo.js";
import { MISTRAL_THINK } from "../../src/profiles/mistral.js";
import { parseAction } from "../../src/profiles/parse-action.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { ThoughtSplitter } from "../../src/profiles/thought-splitter.js";
import { callText } from "../support/call-text.js";
import { READ, TAG, TOOLS } from "../support/conversation.js";

function split(profile, chunks) {
  const splitter = new ThoughtSplitter(profile, "bounded");
  const parts = chunks.map((chunk) => splitter.push(chunk));
  return { thought: parts.map((part) => part.thought).join(""), action: parts.map((part) => part.action).join("") };
}

describe.each([
  ["JSON", QWEN_JSON],
  ["XML", QWEN_XML],
  ["Gemma", GEMMA_CHANNEL],
  ["GLM", GLM],
  ["MiMo", MIMO],
  ["Mistral", MISTRAL_THINK],
  ["Harmony", HARMONY],
])("%s", (_, profile) => {
  const { open, close } = profile.thought;
  const action = `Prose.${callText(READ.name, READ.args, profile)}${callText(TAG.name, TAG.args, profile)}`;

  test("any split of the stream gives the same thought and calls", () => {
    const thoughts = fc
      .array(fc.constantFrom("<", "</thin", "<chan", "<tool_", "[/TH", "<|e", "a", "😀", "\n"))
      .map((each) => each.join(""));
    const property = fc.property(thoughts, fc.array(fc.nat(300)), (thought, cuts) => {
      const characters = [...(open + thought + close + action)];
      const edges = [0, ...cuts.sort((a, b) => a - b), Infinity];
      const chunks = edges.slice(1).map((end, index) => characters.slice(edges[index], end).join(""));
      const parts = split(profile, chunks);
      expect(parts.thought).toBe(thought);
      expect(parseAction(parts.action, profile.calls, TOOLS)).toEqual({ prose: "Prose.", calls: [READ, TAG] });
    });
    fc.assert(property, { seed: 6, numRuns: 300 });
  });

  test("a call cut at any point is never taken for whole", () => {
    const call = callText(TAG.name, TAG.args, profile);
    for (let end = profile.calls.open.length; end < call.length; end++) {
      expect(() => parseAction(call.slice(0, end), profile.calls, TOOLS)).toThrow(MalformedCall);
    }
  });

  test("a number keeps its digits", () => {
    const text = callText("read", { path: "a", limit: 1 }, profile).replace("1", "7312045598120034817");
    expect(jsonText(parseAction(text, profile.calls, TOOLS).calls[0].args)).toContain("7312045598120034817");
  });

  // These two share their parsers with others.
  test.skipIf(profile === MIMO || profile === HARMONY)("a 5 MB argument parses", () => {
    const args = { path: 'a "\\\n'.repeat(1_000_000) };
    expect(parseAction(callText("read", args, profile), profile.calls, TOOLS).calls[0].args.path === args.path).toBe(
      true,
    );
  });
});

test("XML takes a value's type from the schema", () => {
  const schema = {
    type: "object",
    properties: { s: { type: "string" }, n: { type: "integer" }, b: { type: "boolean" } },
  };
  const text = callText("t", { s: "7", n: "7", b: "True" }, QWEN_XML);
  expect(parseAction(text, QWEN_XML.calls, [{ name: "t", schema }]).calls[0].args).toEqual({ s: "7", n: 7, b: true });
});
