import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openTestEngine } from "../support/engines.js";
import { callText } from "../support/scripted.js";
import { serveEngine, user, WEATHER } from "./support.js";

const engine = await openTestEngine("local", "qwen3", { contextSize: 8192 });
afterAll(() => engine.dispose());

const reply = (text) => callText("reply", { text });
const NOTE_AND_READ = reply("Reading it.") + callText("read", { path: "a.txt" });
const serving = (scripts, settings) =>
  serveEngine(engine, { agent: true, files: { "a.txt": "seven" }, scripts, settings });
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
  await expect(ask({ messages: [user("§".repeat(5000))] })).rejects.toMatchObject({ code: "context_length_exceeded" });
});

test("a disconnect interrupts the turn", async () => {
  const { ask, inFlight, events } = await serving([null]);
  const chunks = await ask({ stream: true, thinking_budget_tokens: "unbounded" });
  for await (const { choices } of chunks) if (choices[0].delta.reasoning_content) break;
  await expect.poll(inFlight, { timeout: 20_000 }).toBe(0);
  expect(events.at(-1)).toMatchObject({ type: "turn_finished", reason: "interrupted" });
});
