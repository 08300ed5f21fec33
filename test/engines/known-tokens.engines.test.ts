import fc from "fast-check";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { Lookup } from "../../src/engines/local/decoding/lookup.js";
import { BatchSampler } from "../../src/engines/local/internals.js";
import { draftSources } from "../../src/models/draft-sources.js";
import { JSON_CALLS } from "../../src/profiles/calls/json-calls.js";
import { results, TOOLS } from "../support/conversation.js";
import { generateAll, openTestEngine, scriptGrammar } from "../support/engines.js";

afterEach(() => vi.restoreAllMocks());

describe.each(["qwen3", "gemma4"])("in-process, on %s", (family) => {
  const opening = openTestEngine("local", family);
  afterAll(async () => (await opening).dispose());

  async function counted(request) {
    const passes = vi.spyOn(BatchSampler.prototype, "evaluate").mockClear();
    return { ...(await generateAll(await opening, { maxTokens: 200, ...request })), passes: passes.mock.calls.length };
  }

  test("forced text takes few passes, and is spelled as the tokenizer spells it", async () => {
    const text = " the and the of the 漢字 the and the";
    const grammar = scriptGrammar(`#${text}#`);
    const [forced, sampled] = [await counted({ grammar }), await counted({ grammar, sampleAll: true })];
    expect([forced.text, sampled.text]).toEqual([`#${text}#`, `#${text}#`]);
    expect(forced.tokens.slice(1, -1)).toEqual(await (await opening).tokenize(text, false));
    expect([forced.passes, sampled.passes]).toEqual([3, sampled.tokens.length + 1]);
  });

  test("a marker stays one token wherever it falls in a long run of forced text", async () => {
    const close = family === "qwen3" ? "</think>" : "<channel|>";
    const [id] = await (await opening).tokenize(close, true);
    for (const length of [96, 121, 124, 127]) {
      const { tokens } = await counted({ grammar: scriptGrammar(`#${"#".repeat(length)}${close}#`) });
      expect(tokens, `after ${length} bytes`).toContain(id);
    }
  });

  test("forced text keeps to the limit and to the ban", async () => {
    const grammar = scriptGrammar(`#${" the".repeat(30)}`);
    const [the] = await (await opening).tokenize(" the", false);
    const limited = await counted({ grammar, maxTokens: 7 });
    expect([limited.tokens.length, limited.reason]).toEqual([7, "limit"]);
    expect((await counted({ grammar, bannedTokens: [the] })).tokens).not.toContain(the);
  });

  test("text is not forced where the output may end instead", async () => {
    const grammar = 'root ::= "#" "~~~~"?';
    expect((await counted({ grammar })).text).toBe((await counted({ grammar, sampleAll: true })).text);
  });
});

describe("drafts", () => {
  // Attentive, so that a refuted token left in the cache would change what follows.
  const opening = openTestEngine("local", "qwen3", { attentive: true });
  afterAll(async () => (await opening).dispose());

  test.each([1, 2, 3])("save passes and change no token, right or partly wrong (seed %i)", async (seed) => {
    const engine = await opening;
    const grammar = 'root ::= (" the" | " and" | " of" | " to"){200}';
    const request = { seed, maxTokens: 120, grammar, sampleAll: true };
    const plain = await generateAll(engine, request);
    const passes = vi.spyOn(BatchSampler.prototype, "evaluate");
    const right = await generateAll(engine, { ...request, draftFrom: [plain.text] });
    expect(passes.mock.calls.length).toBeLessThan(0.75 * plain.tokens.length);
    const wrong = await generateAll(engine, { ...request, draftFrom: [plain.text.replace(/(.{40})./g, "$1x")] });
    expect([right.tokens, wrong.tokens]).toEqual([plain.tokens, plain.tokens]);

    const next = await generateAll(engine, { prompt: [72, 105, ...wrong.tokens, 72] });
    expect(next.cached).toBe(2 + wrong.tokens.length - 1);
  });

  test("a guess follows the longest, then the latest, earlier match of the output's end", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b"), maxLength: 30 });
    const property = fc.property(text, text, (source, output) => {
      const lookup = new Lookup([source]);
      lookup.push(output);
      const all = `${source}\0${output}`;
      const lengths = Array.from({ length: Math.max(0, output.length - 2) }, (_, index) => output.length - index);
      const matched = lengths.find((length) => all.slice(0, -1).includes(output.slice(-length)));
      const end = matched && all.slice(0, -1).lastIndexOf(output.slice(-matched)) + matched;
      expect(lookup.guess("")).toEqual(matched && { matched, text: all.slice(end).split("\0")[0] });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("a file is offered as a JSON call would spell it", () => {
    const sources = draftSources([results(["read", 'say("hi")\n'])], { tools: TOOLS.slice(0, 1) }, JSON_CALLS);
    expect(sources).toEqual([
      '<tool_call>\n{"name": "read", "arguments": {"path": "',
      '"}}\n</tool_call>',
      'say(\\"hi\\")\\n',
    ]);
  });
});
