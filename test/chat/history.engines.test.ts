import { expect, it, onTestFinished } from "vitest";
import { Markers } from "../../src/models/chat/markers.js";
import { toMessages } from "../../src/models/chat/messages.js";
import { PREAMBLE, READ, results, step, TAG, user } from "../support/conversation.js";
import { connect, post, signal, startChatServer } from "./support.js";

const reply = (text) => ({ name: "reply", args: { text } });
const notice = (text) => ({ role: "notice", text });

/** Each group is what the loop, an interruption or a damaged log adds before the next step. */
const GROUPS = [
  [{ ...user("FirstTask"), preface: "Listing" }],
  [step("Hmm", "", reply("Note"), READ, TAG), results(["reply", "Shown"], ["read", "Content"], ["tag", "Tagged"])],
  [step("", "", READ), results(["read", "Again"]), notice("LoopWarning")],
  [step("", ""), notice("FaultNotice")],
  [step("So", "", reply("Answer")), user("SecondTask"), user("ThirdTask")],
  [step("", "Prose"), results(["read", "Orphan"])],
  [step("", "", READ), user("FourthTask")],
  [step("", "One"), step("", "Two")],
];
const WORDS =
  "Listing FirstTask Shown Content Tagged Again LoopWarning FaultNotice Answer SecondTask ThirdTask Orphan FourthTask Two";
const upTo = (count) => ({ preamble: PREAMBLE, entries: GROUPS.slice(0, count).flat() });
const LENIENT = { markers: new Markers([]), parallelCalls: true, userAfterTool: true };

it("pairs results with calls by position, and keeps past reasoning", () => {
  const [, , assistant, ...tools] = toMessages(upTo(2), LENIENT);
  expect(assistant.reasoning_content).toBe("Hmm");
  expect(tools.map(({ tool_call_id, name, content }) => [tool_call_id, name, content])).toEqual([
    [assistant.tool_calls[0].id, "reply", "Shown"],
    [assistant.tool_calls[1].id, "read", "Content"],
    [assistant.tool_calls[2].id, "tag", "Tagged"],
  ]);
  expect(new Set(assistant.tool_calls.map(({ id }) => id)).size).toBe(3);
});

it.each([true, false])("only grows, on a template that is lenient: %s", (lenient) => {
  const rules = { ...LENIENT, parallelCalls: lenient, userAfterTool: lenient };
  const whole = toMessages(upTo(GROUPS.length), rules);
  for (let count = 1; count < GROUPS.length; count++) {
    const earlier = toMessages(upTo(count), rules);
    expect(whole.slice(0, earlier.length)).toEqual(earlier);
  }
});

it.each([
  "mistralai-Mistral-Nemo-Instruct-2407",
  "mistralai-Ministral-3-14B-Reasoning-2512",
  "meta-llama-Llama-3.1-8B-Instruct",
  "openai-gpt-oss-120b",
  "google-gemma-4-31B-it",
  "GLM-4.6",
])("%s accepts every shape of transcript", async (template) => {
  const server = await startChatServer(template);
  onTestFinished(() => server.stop());
  const { model, sent } = await connect(server);
  await model.measure(upTo(GROUPS.length), signal);
  const { prompt } = await post(server, "/apply-template", sent("/apply-template").at(-1));
  expect(prompt).toMatch(new RegExp(WORDS.replaceAll(" ", ".*"), "s"));
});

it("refuses a template with no tool support, and says what to do", async () => {
  const server = await startChatServer("microsoft-Phi-3.5-mini-instruct");
  onTestFinished(() => server.stop());
  await expect(connect(server)).rejects.toThrow(/leaves out tools.*--chat-template-file/);
});
