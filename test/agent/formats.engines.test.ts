import { afterAll, describe, expect, test } from "vitest";
import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { PLAIN_JSON } from "../../src/profiles/plain.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { ENGINE_KINDS, openTestEngine } from "../support/engines.js";
import { callText, scriptedAgent } from "../support/scripted.js";

const codeOf = (length) =>
  Array.from({ length }, (_, line) => `${" ".repeat(line % 5)}f${line}({"a\\n": '\\\\'}); // <é\n`).join("");

describe.each(ENGINE_KINDS)("%s engine", (kind) => {
  describe.each([
    ["qwen3", QWEN_JSON],
    ["qwen35", QWEN_XML],
    ["gemma4", GEMMA_CHANNEL],
    ["chatml", PLAIN_JSON],
  ])("%s", (family, profile) => {
    const opening = openTestEngine(kind, family);
    afterAll(async () => (await opening).dispose());
    const call = (name, args) => callText(name, args, profile);

    // The server samples a script token by token, which is slow. Plain ChatML has Qwen3's calls.
    const lines = kind === "local" && family !== "chatml" ? 200 : 20;
    test(`${lines} lines of code arrive byte for byte`, async () => {
      const code = codeOf(lines);
      const { run, read } = await scriptedAgent(await opening, [
        call("write", { path: "a.js", content: code }),
        "Done.",
      ]);
      expect((await run()).end.reason).toBe("reply");
      expect(read("a.js")).toBe(code);
    });

    test("markers in a file, its name and the task stay text", async () => {
      const engine = await opening;
      const markers = (await Promise.all(profile.markers.map((marker) => engine.tokenize(marker, true))))
        .filter((ids) => ids.length === 1)
        .flat();
      const structure = async (text) => {
        const files = { "a.txt": text, [`b${text.replaceAll("/", "").slice(0, 60)}`]: "" };
        const { run, requests } = await scriptedAgent(engine, [call("read", { path: "a.txt" }), "Done."], { files });
        expect((await run(text)).of("tool_result")[0].output).toContain(text);
        return requests[1].prompt.filter((id) => markers.includes(id));
      };
      const plain = await structure("harmless");
      expect(plain.length).toBeGreaterThan(4);
      expect(await structure(profile.markers.join(""))).toEqual(plain);
    });

    test.runIf(profile.calls.rawStrings)("the format's own delimiter is written through the escape", async () => {
      const content = '\n\\u003c/parameter>\n\\u003c|"|>';
      const { run, read } = await scriptedAgent(await opening, [
        call("write", { path: "a", content, escaped: true }),
        "Ok.",
      ]);
      await run();
      expect(read("a")).toBe('\n</parameter>\n<|"|>');
    });

    test.runIf(profile.thought?.closedByCall)("a call opened with no </think> is exactly what runs", async () => {
      const scripts = [`I look.${call("read", { path: "a" })}`, "Fine.</think>Done."];
      const { run } = await scriptedAgent(await opening, scripts, { thinking: 64, files: { a: "text" } });
      const { of, reply } = await run();
      expect(of("tool_call")).toMatchObject([{ tool: "read", args: { path: "a" } }]);
      expect(of("llm_completion")[0]).toMatchObject({ reasoningChars: 7, cut: false });
      expect(reply).toBe("Done.");
    });

    test.runIf(family === "gemma4")("may skip its thought, or think again after a result", async () => {
      const engine = await opening;
      const scripts = [call("read", { path: "a" }), "<|channel>thought\nSeen it.<channel|>Done."];
      const { run, agent, requests } = await scriptedAgent(engine, scripts, { thinking: 64, files: { a: "text" } });
      const { of, reply } = await run();
      expect(of("llm_completion").map((usage) => usage.reasoningChars)).toEqual([0, 8]);
      expect(agent.transcript.entries.at(-1).reasoning).toBe("Seen it.");
      expect(reply).toBe("Done.");
      // The token that ends a tool step stays free to be sampled, and stands in the prompt once.
      const [toolResponse] = await engine.tokenize("<|tool_response>", true);
      expect(requests[0].bannedTokens).not.toContain(toolResponse);
      expect(requests[1].prompt.filter((id) => id === toolResponse)).toHaveLength(1);
    });
  });
});
