import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { boundHolds } from "../../src/models/probes.js";
import { selectProfile } from "../../src/profiles/select.js";
import { replySpec } from "../../src/tools/reply.js";
import { curb } from "../support/cli.js";
import { ENGINE_KINDS, openTestEngine } from "../support/engines.js";
import { startLlamaServer } from "../support/llama-server.js";
import { startProxy } from "../support/proxy.js";
import { scriptedAgent } from "../support/scripted.js";
import { actionText, thoughtText } from "../support/step-text.js";
import { realTemplate } from "../support/templates.js";
import { writeThinker } from "../support/thinker.js";

const CODE = 'if (a[0] < "b") {\n  f("\\n", é);\n}\n';

describe.each(ENGINE_KINDS)("%s engine", (kind) => {
  describe.each([
    ["glm", "glm:4.7"],
    ["gpt-oss", "harmony:gpt-oss"],
    ["devstral", "mistral:instruct"],
    ["ministral", "mistral:think"],
    ["qwen3-coder", "plain:qwen3-coder"],
    ["nemotron", "qwen-think:nemotron"],
    ["nemotron", "qwen-think:granite"],
  ])("%s as %s", (family, id) => {
    const profile = selectProfile(id, undefined);
    // Granite's template is not among llama.cpp's. The others are detected.
    const named = id === "qwen-think:granite" ? { profile: id } : {};
    const opened = {};
    beforeAll(async () => {
      opened.engine = await openTestEngine(kind, family);
      return () => opened.engine.dispose();
    });

    test("thinks, calls and replies, on a prompt that only grows and in which a file's markers stay text", async () => {
      const { engine } = opened;
      const scripts = [
        thoughtText(profile, "Look.") + actionText(profile, "Reading.", ["read", { path: "a" }]),
        thoughtText(profile, "") + actionText(profile, "", ["write", { path: "b", content: CODE }]),
        thoughtText(profile, "Good.") + actionText(profile, "Done."),
      ];
      const settings = {
        ...named,
        thinking: "unbounded",
        actionRule: "always-free",
        files: { a: profile.markers.join("") },
      };
      const { run, read, requests } = await scriptedAgent(engine, scripts, settings);
      const { reply, of } = await run();
      expect([reply, read("b")]).toEqual(["Done.", CODE]);
      expect(
        of("thought_delta")
          .map(({ text }) => text)
          .join(""),
      ).toBe(profile.thought ? "Look.Good." : "");
      expect(requests[2].prompt.slice(0, requests[1].prompt.length)).toEqual(requests[1].prompt);

      const result = requests[1].prompt.slice(requests[0].prompt.length + of("llm_completion")[0].completionTokens);
      const markers = (await Promise.all(profile.markers.map((marker) => engine.tokenize(marker, true))))
        .filter((ids) => ids.length === 1)
        .flat();
      const framing = profile.renderEntries([{ role: "results", results: [{ tool: "read", output: "" }] }], "bounded");
      const written = await engine.tokenize(framing.map(({ text }) => text).join(""), true);
      const structure = (ids) => ids.filter((id) => markers.includes(id));
      const close = await engine.tokenize(profile.framing.closeAfterCalls ?? profile.framing.step[1], true);
      expect(structure(result)).toEqual(structure([...close, ...written]));
    });

    test.each(profile.thought ? [64, "off"] : ["off"])(
      "left to itself with thinking %s, it makes a whole call",
      async (thinking) => {
        const { agent } = await scriptedAgent(opened.engine, [null, null], {
          ...named,
          thinking,
          yes: false,
          actionRule: "calls-only",
        });
        for await (const event of agent.run("Think.")) {
          expect(event.type).not.toBe("turn_finished");
          if (event.type !== "llm_completion") continue;
          expect(event.cut).toBe(thinking === 64);
          expect(event.reasoningChars).toBeGreaterThanOrEqual(thinking === 64 ? 256 : 0);
          expect(event.reasoningChars).toBeLessThanOrEqual(thinking === 64 ? 256 + 200 : 0);
          expect(agent.transcript.entries[1].calls.length).toBeGreaterThan(0);
          break;
        }
      },
    );

    test.runIf(profile.thought)("passes the doctor's test of the bound", async () => {
      expect(await boundHolds(opened.engine, profile, [replySpec], new AbortController().signal)).toBe(true);
    });
  });
});

test("on a server, a template that no profile matches runs on the chat engine, aloud", async () => {
  const modelPath = await writeThinker("qwen3", { template: realTemplate("ibm-granite-granite-4.0") });
  const server = await startLlamaServer({ modelPath, contextSize: 8192 });
  onTestFinished(() => server.stop());
  const proxy = await startProxy(server.url, ({ body }) => body?.max_tokens && { body: { ...body, max_tokens: 20 } });
  onTestFinished(() => proxy.stop());
  const run = await curb(["run", "Hi.", "--server", proxy.url, "--json", "--max-steps", "1"]);
  expect(run.stderr).toMatch(/No profile matches.*falls back to the chat engine/);
  expect(run.events.find(({ type }) => type === "llm_completion")).toMatchObject({ completionTokens: 20 });
  expect(await curb(["doctor", "--server", proxy.url])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("the server's own template"),
    stderr: expect.stringContaining("falls back"),
  });
});

test("a template with only a known family's markers runs, with a warning", async () => {
  const template =
    "{# <|im_start|> <think> <tool_call> #}{% for message in messages %}{{ message.content }}{% endfor %}";
  const model = await writeThinker("qwen3", { template });
  const run = await curb([
    "run",
    "Hi.",
    "--model",
    model,
    ..."--json --max-steps 1 --thinking off --seed 1".split(" "),
  ]);
  expect(run.stderr).toMatch(/Where the template writes.*goes on with qwen-think:json/);
  expect(run.events.map(({ type }) => type)).toContain("reply");
});
