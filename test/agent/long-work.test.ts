import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { readSidecars } from "../../src/sessions/sidecars.js";
import { loopbackServer } from "../safety/support.js";
import { judge } from "../support/judge.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";

const files = { "a.txt": "alpha\n" };
const readA = call("read", { path: "a.txt" });
const reply = (text) => call("reply", { text });
const SUMMARY = "Done:\n- read the files\nLearned:\n- the code is 42\nStill to do:\n- reply\n";

const start = async (scripts, settings) => scriptedAgent(scriptEngine(), scripts, { files, ...settings });

describe("compaction", () => {
  const CONTEXT = 15_300;
  const numbers = (count, from) => Array.from({ length: count }, (_, index) => `${from + index}\n`).join("");
  const message = "Find the code.\n  Keep   this </think> as it is.";

  /** Steps from `next` until it has none, then a reply; and the summary whenever one is asked for. */
  function scriptsFrom(steps, summary = SUMMARY) {
    const queue = [...steps];
    return Array(200).fill(({ grammar }) =>
      grammar.includes("summary-item") ? summary : (queue.shift() ?? reply("42")),
    );
  }

  const big = Object.fromEntries([1, 2, 3, 4, 5, 6].map((at) => [`src/f${at}.txt`, numbers(2400, at * 1000)]));
  const reads = Object.keys(big).map((path) => call("read", { path, limit: 3000 }));
  const outputsOf = ({ transcript }) =>
    transcript.entries.flatMap((entry) => entry.results ?? []).map(({ output }) => output);

  async function startLarge(steps, more = {}, summary = SUMMARY) {
    const engine = scriptEngine("qwen3", { contextSize: 65_536 });
    const started = await scriptedAgent(engine, scriptsFrom(steps, summary), { files: { ...big, ...more } });
    return { ...started, spell: engine.spell };
  }

  test("sums up whole results before it drops any, and keeps the file that the summary names", async () => {
    const write = call("write", { path: "src/f1.txt", content: "new" });
    const summary = SUMMARY.replace("reply", "mend f1.txt");
    const { run, agent, requests, spell } = await startLarge([...reads.slice(0, 5), write], {}, summary);
    const { of } = await run(message);
    expect(of("compaction")).toMatchObject([{ summarized: true }]);
    expect(of("compaction")[0].tokensAfter).toBeGreaterThan(65_536 / 2);
    const summed = spell(requests.find(({ grammar }) => grammar.includes("summary-item")).prompt);
    for (const text of Object.values(big).slice(0, 4)) expect(summed).toContain(text);
    expect(outputsOf(agent).slice(0, -1)).toEqual([1, 4, 5].map((at) => big[`src/f${at}.txt`]));
    expect(of("tool_result").at(-1)).toMatchObject({ tool: "write", ok: true });
    expect(agent.transcript.entries[0].text).toBe(message);
    expect(Math.min(...requests.map(({ maxTokens }) => maxTokens))).toBeGreaterThanOrEqual(1024);
  });

  test("of one step that overflows, as many results as fit stay whole", async () => {
    const { run, agent } = await startLarge([reads.join("\n")]);
    expect((await run(message)).of("compaction")).toMatchObject([{ summarized: false }]);
    expect(outputsOf(agent).slice(0, 4)).toEqual(Object.values(big).slice(0, 4));
    expect(outputsOf(agent).at(-1)).toContain("Removed to save room");
  });

  test("a file that is kept comes with its later edits", async () => {
    const edit = call("edit", { path: "a.txt", old: "alpha", new: "beta" });
    const { run, agent } = await startLarge([readA, edit, ...reads], files);
    await run(message);
    expect(agent.transcript.entries.flatMap(({ calls }) => calls ?? []).slice(0, 2)).toMatchObject([
      { name: "read", args: { path: "a.txt" } },
      { name: "edit", args: { new: "beta" } },
    ]);
  });

  test("a page is kept as a file is", async () => {
    const { host } = await loopbackServer();
    const engine = scriptEngine("qwen3", { contextSize: 65_536 });
    const scripts = scriptsFrom([call("fetch", { url: `http://${host}/` }), ...reads]);
    const permissions = { rules: [{ action: "allow", host }] };
    const { run, agent } = await scriptedAgent(engine, scripts, { files: big, permissions });
    expect((await run(message)).of("compaction")[0]).toMatchObject({ summarized: true });
    expect(outputsOf(agent)[0]).toBe("reached");
  });

  test("a skill stays whole while its turn lasts, and so do a folder's instructions", async () => {
    const steps = "A step.\n".repeat(500);
    const more = { ".agents/skills/a/SKILL.md": `---\ndescription: A.\n---\n${steps}`, "src/AGENTS.md": "Use tabs." };
    const script = [call("skill", { name: "a" }), ...reads, ...reads, reply("One."), ...reads];
    const { run, agent } = await startLarge(script, more);
    expect((await run(message)).of("compaction").length).toBeGreaterThan(1);
    expect(outputsOf(agent)[0]).toContain(steps);
    await run("Something else.");
    expect(outputsOf(agent).join()).not.toContain("A step.");
    expect(agent.transcript.entries.filter(({ text }) => text?.includes("Use tabs."))).toHaveLength(1);
  });

  describe("where two files do not fit together", () => {
    const files = { a: numbers(800, 1000), b: numbers(800, 2000) };
    const hooks = { system: "Help.", builtinTools: ["read", "write"] };
    const [a, b] = [call("read", { path: "a" }), call("read", { path: "b" })];
    const startWith = async (steps) =>
      scriptedAgent(scriptEngine("qwen3", { contextSize: 10_000 }), scriptsFrom(steps), {
        files,
        hooks,
        safetyMargin: 2048,
      });

    test("the one that was just read can be replaced, and the other not", async () => {
      const writes = ["b", "a"].map((path) => call("write", { path, content: "new" }));
      const { of } = await (await startWith([a, b, ...writes])).run();
      expect(of("compaction").length).toBeGreaterThan(0);
      expect(of("tool_result").map(({ ok }) => ok)).toEqual([true, true, true, false]);
    });

    test("reading them by turns is still a loop", async () => {
      const scripts = Array(40).fill(({ grammar }, turn) =>
        grammar.includes("summary-item") ? SUMMARY : grammar.includes("read") ? [a, b][turn % 2] : reply("Stuck."),
      );
      const { run } = await scriptedAgent(scriptEngine("qwen3", { contextSize: 10_000 }), scripts, {
        files,
        hooks,
        safetyMargin: 2048,
        maxSteps: 12,
      });
      expect((await run()).end.reason).toBe("loop_guard");
    });
  });

  test("a message that can never fit is refused, and the session goes on", async () => {
    const { run } = await scriptedAgent(scriptEngine("qwen3", { contextSize: CONTEXT }), [reply("Yes.")]);
    await expect(run(numbers(5000, 0))).rejects.toThrow(/too long.*--context/);
    expect((await run("Short.")).reply).toBe("Yes.");
  });

  test("goes on when the context is 94% full and 5 MB of output follow", async () => {
    const flood = call("shell", { command: "head -c 3750000 /dev/urandom | base64" });
    const scripts = scriptsFrom([]);
    scripts[0] = ({ prompt }) => `${numbers(5000, 0).slice(0, 0.94 * CONTEXT - prompt.length)}</think>${flood}`;
    const settings = { thinking: "unbounded", safetyMargin: 0, expectedOutput: 100 };
    scripts.fill(({ grammar }) => (grammar.includes("summary-item") ? SUMMARY : `</think>${reply("42")}`), 1);
    const { of, reply: answer } = await (
      await scriptedAgent(scriptEngine("qwen3", { contextSize: CONTEXT }), scripts, settings)
    ).run();
    expect(of("compaction")[0].tokensBefore).toBeGreaterThan(CONTEXT);
    expect(of("compaction")[0].tokensAfter).toBeLessThan(0.85 * CONTEXT);
    expect(answer).toBe("42");
  });

  test("summarizes many small steps, and a resume starts from the summary", async () => {
    const steps = Array.from({ length: 30 }, (_, at) => call("shell", { command: `seq -s, ${at}00 ${at}60` }));
    const first = await scriptedAgent(scriptEngine("qwen3", { contextSize: CONTEXT }), scriptsFrom(steps));
    expect((await first.run(message)).of("compaction")[0].summarized).toBe(true);
    const { entries } = first.agent.transcript;
    expect(entries.slice(0, 2)).toMatchObject([{ text: message }, { text: expect.stringContaining(SUMMARY) }]);
    await first.agent.dispose();
    const resumed = await scriptedAgent(scriptEngine("qwen3", { contextSize: CONTEXT }), [], {
      home: first.home,
      resume: first.agent.sessionId,
    });
    expect(resumed.agent.transcript.entries).toEqual(JSON.parse(JSON.stringify(entries)));
  });
});

test.each([
  [{}, "reply", 61],
  [{ maxSteps: 55 }, "max_steps", 55],
])("long work under light with %o ends by %s", async (settings, reason, steps) => {
  const scripts = Array(61).fill((_, at) => (at < steps ? call("glob", { pattern: `${at}` }) : reply("Done.")));
  expect((await (await start(scripts, settings)).run()).end).toMatchObject({ reason, steps });
});

describe("subagents", () => {
  const delegate = (type, goal = "Look at a.txt") => call("delegate", { goal, type });
  const sidecarsOf = ({ home, agent }) => readSidecars(join(home, "sessions", agent.sessionId), expect.unreachable);

  test.each([true, false])("a worker's write follows the parent's permission (yes: %s)", async (yes) => {
    const scripts = [delegate("worker"), call("write", { path: "new", content: "x" }), reply("Tried."), "Ok."];
    const { run, cwd } = await start(scripts, { yes, subagentThinking: "off" });
    await run();
    expect(existsSync(join(cwd, "new"))).toBe(yes);
  });

  test("a type from the config has its own tools and step limit", async () => {
    const agents = { finder: { tools: ["glob", "nonesuch"], maxSteps: 2 } };
    const scripts = [delegate("finder"), { ungrammatical: readA }, reply("No luck."), reply("Ok.")];
    const started = await start(scripts, { agents, subagentThinking: "off" });
    const { of } = await started.run();
    expect(of("tool_result")).toMatchObject([{ ok: false, output: expect.stringMatching(/max_steps.*No luck/) }]);
    expect(await sidecarsOf(started)).toMatchObject([{ toolsUsed: [], error: "max_steps" }]);
  });

  test("an explorer is told what it is and has, and its parent what each type is", async () => {
    const engine = scriptEngine();
    const agents = { tester: { tools: ["read", "shell"] } };
    const { run, requests } = await scriptedAgent(engine, [delegate("explorer"), reply("Seen."), "Ok."], { agents });
    await run();
    expect(engine.spell(requests[0].prompt)).toMatch(/explorer: only looks.*worker.*tester: has read, shell/);
    const [, told] = /helper \(explorer\).* 12 steps, and only these tools: (.*?)\. You can change nothing/.exec(
      engine.spell(requests[1].prompt),
    );
    const admits = await judge(requests[1].grammar);
    const calls = { read: { path: "a" }, shell: { command: "ls" }, write: { path: "a", content: "" } };
    for (const [name, args] of Object.entries(calls))
      expect(told.split(", ").includes(name), name).toBe(admits(call(name, args)));
  });

  test("in a resumed session a child has only the tools that the prompt describes", async () => {
    const first = await start([reply("Hello.")], { hooks: { builtinTools: ["read", "delegate"] } });
    await first.run();
    await first.agent.close();
    const { home, cwd, agent } = first;
    const { run, requests } = await start([delegate("explorer"), reply("Seen."), "Ok."], {
      home,
      cwd,
      resume: agent.sessionId,
    });
    await run();
    const admits = await judge(requests[1].grammar);
    expect([admits(readA), admits(call("glob", { pattern: "*" }))]).toEqual([true, false]);
  });

  test.each([
    [{ thinking: "off" }, 0],
    [{ thinking: 128 }, 128],
    [{ thinking: "high" }, 1024],
    [{ thinking: "off", subagentThinking: 256 }, 256],
  ])("under %o a child's budget is %i", async (settings, budget) => {
    const step = (text, thinks) => (thinks ? `</think>${text}` : text);
    const thinks = settings.thinking !== "off";
    const scripts = [step(delegate("worker"), thinks), step(reply("Seen."), budget > 0), step("Ok.", thinks)];
    const { of } = await (await start(scripts, settings)).run();
    expect(of("subagent_event").find(({ event }) => event.type === "step_started").event.budget).toBe(budget);
  });

  test("an abort stops the child, and its sidecar says so", async () => {
    const started = await start([delegate("worker"), call("shell", { command: "sleep 30" })], {
      subagentThinking: "off",
    });
    const controller = new AbortController();
    for await (const { event } of started.agent.run("Go.", { signal: controller.signal })) {
      if (event?.type === "tool_call") controller.abort();
    }
    expect(await sidecarsOf(started)).toMatchObject([{ result: null, error: "interrupted" }]);
  });
});

test.each([
  ["over the limit is cut at a line", (cwd) => writeFileSync(join(cwd, "AGENTS.md"), "A rule.\n".repeat(5000)), 1024],
  [
    "that links out of the workspace is not read",
    (cwd) => symlinkSync(join(tempFolder({ x: "A rule." }), "x"), join(cwd, "AGENTS.md")),
    0,
  ],
])("an AGENTS.md %s, aloud", async (_, make, rules) => {
  const [cwd, onSetupEvent] = [tempFolder(), vi.fn()];
  make(cwd);
  const { agent, home } = await start([], { cwd, hooks: { onSetupEvent } });
  expect(agent.transcript.preamble.system.split("A rule.").length - 1).toBe(rules);
  expect(onSetupEvent.mock.calls.at(-1)[0].message).toContain("AGENTS.md");
  expect(readFileSync(join(home, "sessions", `${agent.sessionId}.ndjson`), "utf8").includes("A rule.")).toBe(rules > 0);
});
