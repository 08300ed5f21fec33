import { describe, expect, test, vi } from "vitest";
import { judge } from "../support/judge.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call, collect, scriptedAgent } from "../support/scripted.js";

const files = { "a.txt": "alpha\n", "b.txt": "beta\n" };
const [readA, readB] = ["a.txt", "b.txt"].map((path) => call("read", { path }));
const BARE = '{"name": "read", "arguments": {"path": "b.txt"}}';
const start = (scripts, settings, engine = scriptEngine()) =>
  scriptedAgent(engine, scripts, { files, actionRule: undefined, ...settings });

describe.each(["light", "guided"])("under %s", (scaffold) => {
  const settings = { scaffold, hooks: { system: "Help." } };

  test.each([
    "Both bugs are fixed. Separately, we need to fix test_basic.py",
    "1. I will edit a.txt.\n2. Let me run the tests.\nShall I go ahead?",
    `A call looks like this:\n\`\`\`json\n${BARE}\n\`\`\``,
    "Jetzt lese ich gern weiter, wenn du willst.",
  ])("%j is the reply", async (prose) => {
    const { reply, of } = await (await start([readA, prose], settings)).run();
    expect([reply, of("tool_call").length]).toEqual([prose, 1]);
  });

  test.each(["Now let me edit:", "次に読みます：", "Ich lese weiter..."])(
    "%j is asked once for its call",
    async (prose) => {
      const { run, agent, requests } = await start([readA, prose, readB, prose, ""], settings);
      const { of, reply } = await run();
      expect([readB, "", "More words."].map(await judge(requests[2].grammar))).toEqual([true, true, false]);
      expect([of("progress_note")[0].text, of("tool_call").length, reply]).toEqual([prose, 2, prose]);
      expect(agent.transcript.entries.filter(({ role }) => role === "notice")).toEqual([]);
    },
  );

  test("a call as bare JSON runs only for a small model, and never shows as prose there", async () => {
    const { of, reply } = await (await start([readA, BARE, "Done."], settings)).run();
    const streamed = of("prose_delta")
      .map(({ text }) => text)
      .join("");
    expect([of("tool_call").length, reply, streamed]).toEqual(
      scaffold === "guided" ? [2, "Done.", "Done."] : [1, BARE, BARE],
    );
  });
});

test.each([
  [3e9, "guided"],
  [7e9, "light"],
  [undefined, "light"],
])("a model of %s parameters gets %s, aloud", async (parameters, scaffold) => {
  const onSetupEvent = vi.fn();
  const { agent } = await start(
    [],
    { scaffold: undefined, hooks: { onSetupEvent } },
    scriptEngine("qwen3", { parameters }),
  );
  expect([agent.scaffold, onSetupEvent.mock.calls[0][0].message]).toEqual([
    scaffold,
    expect.stringContaining(scaffold),
  ]);
});

test("under light a greeting gets a plain answer", async () => {
  expect((await (await start(["Hello!"])).run("hi")).reply).toBe("Hello!");
});

test("polls of a running build are no loop", async () => {
  const poll = call("shell", { command: "sleep 0.01; cat a.txt" });
  const { end } = await (await start([...Array(5).fill(poll), "Still running."])).run();
  expect(end).toMatchObject({ reason: "reply", steps: 6 });
});

test("a command's output comes as it runs, under its call's id", async () => {
  const { of, events } = await (
    await start([call("shell", { command: "echo one; sleep 0.2; echo two" }), "Ok."])
  ).run();
  expect(of("tool_output").map(({ text }) => text)).toEqual(["one\n", "two\n"]);
  expect(new Set(events.flatMap(({ id }) => id ?? [])).size).toBe(1);
});

describe("compaction", () => {
  const SUMMARY = "Done:\n- talked\nLearned:\n- much\nStill to do:\n- more\n";
  const summarizing = (next) =>
    Array(400).fill((request) => (request.grammar.includes("summary-item") ? SUMMARY : next(request)));
  const hooks = { system: "Help.", builtinTools: ["read"] };

  test("leaves an agreed plan whole, and passes on what to keep", async () => {
    const plan = [1, 2, 3, 4, 5].map((point) => `${point}. ${"Change one more thing. ".repeat(8)}`.trim()).join("\n");
    const steps = [readA, plan, readB, "Half done."];
    const engine = scriptEngine();
    const big = { "a.txt": "alpha ".repeat(500), "b.txt": "beta ".repeat(500) };
    const { run, agent, requests } = await start(
      summarizing(() => steps.shift()),
      { hooks, files: big },
      engine,
    );
    await run("Plan it.");
    await run("Go ahead.");
    expect((await collect(agent.compact({ keep: "the file names" }))).of("compaction")).toMatchObject([
      { summarized: true },
    ]);
    expect(engine.spell(requests.at(-1).prompt)).toContain("the file names");
    expect(agent.transcript.entries.map(({ prose }) => prose)).toContain(plan);
  });

  test("sums up old messages, so that short turns never end a session", async () => {
    const { run, agent } = await start(
      summarizing(() => "Noted."),
      { hooks },
      scriptEngine("qwen3", { contextSize: 4096 }),
    );
    const message = (turn) => `Fact ${turn}: `.padEnd(200, "x");
    for (let turn = 0; turn < 80; turn++) expect((await run(message(turn))).reply).toBe("Noted.");
    const texts = agent.transcript.entries.map(({ text }) => text);
    expect(texts).toContain(message(79));
    expect(texts).toContainEqual(expect.stringContaining(SUMMARY));
  });
});
