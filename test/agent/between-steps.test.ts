import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { statePaths } from "../../src/config/paths.js";
import { rewriteLog } from "../../src/sessions/rewrite.js";
import { readSidecars } from "../../src/sessions/sidecars.js";
import { judge } from "../support/judge.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, collect, scriptedAgent, watching } from "../support/scripted.js";

const REPLY = callText("reply", { text: "ok" });

const files = { "a.txt": "one\n", "b.txt": "two\n" };

test("text typed during the reply's step makes the turn go on", async () => {
  const { agent } = await scriptedAgent(scriptEngine(), [REPLY, callText("reply", { text: "and that" })]);
  const { of, end } = await watching(agent.run("Do this."), ({ type, step }) => {
    if (type === "step_started" && step === 1) agent.steer("Also that.");
  });
  expect(of("user_message")).toEqual([{ type: "user_message", text: "Also that." }]);
  expect(of("reply").map(({ text }) => text)).toEqual(["ok", "and that"]);
  expect(agent.transcript.entries.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant"]);
  expect(end.reason).toBe("reply");
});

test("typed text that has not joined survives a compaction, a rewrite and a resume", async () => {
  const big = { "a.txt": "many words ".repeat(300) };
  const script = [callText("read", { path: "a.txt" }), REPLY, { ungrammatical: "Done: read.\n" }];
  const { agent, run, home, cwd } = await scriptedAgent(scriptEngine(), script, { files: big });
  await run();
  agent.steer("One more thing.");
  const [{ tokensBefore, tokensAfter }] = (await collect(agent.compact())).of("compaction");
  expect(tokensAfter).toBeLessThan(tokensBefore - 200);
  await agent.close();
  await rewriteLog(join(statePaths({ CURB_HOME: home }).sessions, `${agent.sessionId}.ndjson`));

  const resumed = await scriptedAgent(scriptEngine(), [REPLY], { home, cwd, resume: agent.sessionId });
  const { of } = await collect(resumed.agent.run());
  expect(of("user_message")).toMatchObject([{ text: "One more thing." }]);
});

test("a short history is not compacted", async () => {
  const { agent, run } = await scriptedAgent(scriptEngine(), [REPLY]);
  await run();
  expect((await collect(agent.compact())).events).toMatchObject([{ message: "There is nothing to compact." }]);
});

test("planning narrows the grammar, and leaves the earlier prompt alone", async () => {
  const { agent, run, requests } = await scriptedAgent(scriptEngine(), [REPLY, REPLY, REPLY]);
  for (const plan of [false, true, false]) {
    agent.plan = plan;
    await run();
  }
  const calls = [
    callText("read", { path: "a" }),
    callText("write", { path: "a", content: "" }),
    callText("shell", { command: "ls" }),
    callText("delegate", { goal: "x" }),
  ];
  const admitted = async ({ grammar }) => calls.map(await judge(grammar)).filter(Boolean).length;
  expect(await Promise.all(requests.map(admitted))).toEqual([4, 2, 4]);
  expect(requests[2].prompt.slice(0, requests[0].prompt.length)).toEqual(requests[0].prompt);
  expect(agent.transcript.entries.at(-2).preface).toMatch(/^Planning is over/);
});

test("planning narrows the next step of a subagent that is already running", async () => {
  const script = [callText("delegate", { goal: "x" }), callText("read", { path: "a.txt" }), REPLY, REPLY];
  const beginPlanning = () => {
    agent.plan = true;
    return script[1];
  };
  const settings = { files, subagentThinking: "off" };
  const { agent, run, requests } = await scriptedAgent(scriptEngine(), script.with(1, beginPlanning), settings);
  await run();
  const admitsWrite = async ({ grammar }) => (await judge(grammar))(callText("write", { path: "a", content: "" }));
  expect(await Promise.all(requests.map(admitsWrite))).toEqual([true, true, false, false]);
});

test("a file whose text a compaction between turns removed no longer counts as seen", async () => {
  const big = { "a.txt": "many words ".repeat(300) };
  const steps = [callText("read", { path: "a.txt" }), REPLY, callText("write", { path: "a.txt", content: "" }), REPLY];
  const next = ({ grammar }) => (grammar.includes("summary-item") ? { ungrammatical: "\n" } : steps.shift());
  const { agent, run, read } = await scriptedAgent(scriptEngine(), Array(5).fill(next), { files: big });
  await run();
  expect((await collect(agent.compact())).of("compaction")).toHaveLength(1);
  expect((await run()).of("tool_result")[0].output).toMatch(/^Not written/);
  expect(read("a.txt")).toBe(big["a.txt"]);
});

test("closing interrupts the turn, waits for its subagent, and takes no more messages", async () => {
  const script = [callText("delegate", { goal: "x" }), callText("shell", { command: "sleep 30" })];
  const { agent, home } = await scriptedAgent(scriptEngine(), script, { subagentThinking: "off" });
  const events = [];
  for await (const event of agent.run("Go.")) {
    events.push(event);
    if (event.event?.type !== "tool_call") continue;
    await agent.close();
    const sidecars = await readSidecars(join(home, "sessions", agent.sessionId), expect.unreachable);
    expect(sidecars).toMatchObject([{ error: "interrupted" }]);
  }
  expect(events.filter(({ event }) => event?.type === "tool_call")).toHaveLength(1);
  expect(events.at(-1)).toMatchObject({ type: "turn_finished", reason: "interrupted" });
  expect(() => agent.steer("Lost?")).toThrow("resume its session");
});

test("undo restores the last changing turn's files, and refuses one that has changed since", async () => {
  const edit = (path, old, text) => callText("edit", { path, old, new: text });
  const second = [edit("a.txt", "1", "I"), edit("a.txt", "I", "i"), edit("b.txt", "two", "2")];
  const more = [callText("write", { path: "c.txt", content: "new" }), callText("shell", { command: "true" })];
  const script = [edit("a.txt", "one", "1"), REPLY, ...second, ...more, REPLY, REPLY];
  const { agent, run, read, cwd } = await scriptedAgent(scriptEngine(), script, { files });
  for (let turn = 0; turn < 3; turn++) await run();
  writeFileSync(join(cwd, "b.txt"), "mine\n");

  expect(await agent.undo()).toEqual({ restored: ["a.txt", "c.txt"], refused: ["b.txt"], ranCommands: true });
  expect([read("a.txt"), read("b.txt"), existsSync(join(cwd, "c.txt"))]).toEqual(["1\n", "mine\n", false]);
  expect(agent.transcript.entries.at(-1).text).toContain("a.txt, c.txt");
  expect((await agent.undo()).restored).toEqual([]);
  await expect(agent.run().next()).rejects.toThrow("last turn is finished");
});
