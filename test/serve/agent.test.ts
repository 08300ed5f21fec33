import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callText } from "../support/scripted.js";
import { gatedEngine, serveEngine, serveScripts, user, WEATHER } from "./support.js";

const reply = (text) => callText("reply", { text });
const NOTE_AND_READ = reply("Reading it.") + callText("read", { path: "a.txt" });
const serving = (scripts, settings) =>
  serveScripts(scripts, { agent: true, contextSize: 16_384, files: { "a.txt": "seven" }, settings });
const following = (answer, text) => [user("Hi."), { role: "assistant", content: answer }, user(text)];

test("a progress note is never content, and reaches only clients that opt in", async () => {
  const turn = [NOTE_AND_READ, "It says seven."];
  const { ask, stream, post } = await serving([...turn, ...turn, ...turn]);
  const plain = await stream();
  expect(plain.deltas("content")).toEqual(["It says seven."]);
  expect(JSON.stringify(plain.chunks)).not.toContain("Reading");
  const events = await (await post({ stream: true, progress_notes: true })).text();
  expect(events.match(/^.*\n.*Reading.*$/gm)).toEqual([expect.stringMatching(/^event: progress_note\ndata: /)]);
  expect(await ask({ progress_notes: true })).toMatchObject({
    choices: [{ message: { content: "It says seven." }, finish_reason: "stop" }],
    progress_notes: ["Reading it."],
  });
});

test("a follow-up goes on with its session, and a branch of it does not", async () => {
  const scripts = [NOTE_AND_READ, "Seven.", `Hm.</think>${reply("Eight.")}`, reply("Nine."), reply("Ten.")];
  const { ask, store } = await serving(scripts);
  const first = await ask();
  const second = await ask({ messages: following("Seven.", "Add one."), reasoning_effort: "minimal" });
  expect(second.session_id).toBe(first.session_id);
  expect(second.choices[0].message).toMatchObject({ content: "Eight.", reasoning_content: "Hm." });
  expect(second.usage.prompt_tokens_details.cached_tokens).toBeGreaterThan(first.usage.total_tokens);

  const branch = await ask({ messages: following("Seven.", "Add two.") });
  const log = readFileSync(store.pathOf(branch.session_id), "utf8");
  expect(log).toContain("You: Seven.");
  expect(log).not.toContain("Add one.");

  rmSync(store.pathOf(branch.session_id));
  const messages = [...following("Seven.", "Add two."), { role: "assistant", content: "Nine." }, user("More.")];
  expect((await ask({ messages })).choices[0].message.content).toBe("Ten.");
});

test("a session goes on when its messages together have outgrown the context", async () => {
  const summary = "Done:\n- talked\nLearned:\n- nothing\nStill to do:\n- reply\n";
  const scripts = Array(40).fill(({ grammar }) => (grammar.includes("summary-item") ? summary : reply("Noted.")));
  const { ask, events } = await serving(scripts);
  const [messages, sessions] = [[], new Set()];
  for (const letter of "abcde") {
    messages.push(user(`${letter} `.repeat(2000)));
    const { session_id, choices } = await ask({ messages });
    sessions.add(session_id);
    messages.push(choices[0].message);
  }
  expect([sessions.size, events.some(({ type }) => type === "compaction")]).toEqual([1, true]);
});

test.each([false, true])("changes need yes (%s)", async (yes) => {
  const { ask, cwd } = await serving([callText("write", { path: "b.txt", content: "b" }), reply("Over.")], { yes });
  await ask();
  expect(existsSync(join(cwd, "b.txt"))).toBe(yes);
});

test("a forced reply, a failed turn and a refused request are told apart", async () => {
  const { ask } = await serving([reply("So far."), { ungrammatical: "<tool_call>?</tool_call>" }], { maxSteps: 1 });
  expect((await ask()).choices[0]).toMatchObject({ finish_reason: "length", message: { content: "So far." } });
  await expect(ask({}, { maxRetries: 2 })).rejects.toMatchObject({ status: 502, code: "turn_failed" });
  await expect(ask({ tools: [WEATHER] })).rejects.toMatchObject({ status: 400, param: "tools" });
  await expect(ask({ messages: [user(" ")] })).rejects.toMatchObject({ status: 400, param: "messages" });
  await expect(ask({ messages: [user("§".repeat(20_000))] })).rejects.toMatchObject({
    code: "context_length_exceeded",
  });
});

test("turns run one at a time, and a disconnect interrupts one", async () => {
  const { engine, started, open } = gatedEngine(4);
  const { ask, inFlight, events } = await serveEngine(engine, { agent: true, settings: { actionRule: "always-free" } });
  const first = await ask({ stream: true });
  const second = ask({ messages: [user("<<Next.>>")] });
  await expect.poll(async () => [await inFlight(), started.length], { timeout: 20_000 }).toEqual([2, 1]);
  first.controller.abort();
  await expect.poll(() => started.length, { timeout: 20_000 }).toBe(2);
  expect(events.filter(({ type }) => type === "turn_finished")).toMatchObject([{ reason: "interrupted" }]);
  open();
  expect((await second).choices[0].message.content).toBe("Next.");
});

test("the other routes serve the loop too", async () => {
  const { anthropic, client } = await serving([NOTE_AND_READ, "Seven.", reply("Eight.")]);
  const first = await anthropic.messages.create({ model: "any", max_tokens: 99, messages: [user("Hi.")] });
  expect(first).toMatchObject({ content: [{ type: "text", text: "Seven." }], stop_reason: "end_turn" });
  expect(await client.responses.create({ input: "Add one." })).toMatchObject({
    output_text: "Eight.",
    status: "completed",
  });
});
