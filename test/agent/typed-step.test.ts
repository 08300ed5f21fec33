import { describe, expect, test } from "vitest";
import { PROFILES, profileId } from "../../src/profiles/select.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call, scriptedAgent } from "../support/scripted.js";

const FAMILY = { "qwen-think:json": "qwen3", "qwen-think:xml": "qwen35", "gemma-channel:gemma": "gemma4" };
const TEXT = 'A "quoted" <b>word</b>,\n\\ a second line, and é. '.repeat(4).trim();
const joined = (events) => events.map(({ text }) => text).join("");

describe.each(Object.entries(FAMILY))("in the format of %s", (id, family) => {
  const profile = PROFILES.find((each) => profileId(each) === id);

  test("a call's arguments and a reply stream as plain text", async () => {
    const scripts = [
      `Writing.${call("write", { path: "a", content: TEXT }, profile)}${call("read", { path: "a", limit: 12 }, profile)}`,
      call("reply", { text: TEXT }, profile),
    ];
    const { of } = await (await scriptedAgent(scriptEngine(family), scripts, { actionRule: "always-free" })).run();
    const content = of("call_delta").filter(({ argument }) => argument === "content");
    const reply = of("prose_delta").filter(({ step }) => step === 2);
    expect([joined(content), joined(reply), joined(of("prose_delta"))]).toEqual([TEXT, TEXT, `Writing.${TEXT}`]);
    expect(Math.min(content.length, reply.length)).toBeGreaterThan(10);
    expect(joined(of("call_delta").filter(({ argument }) => argument === "limit"))).toBe("12");

    const ids = of("tool_call").map((event) => event.id);
    const marks = of("call_delta").filter(({ phase }) => phase !== "argument");
    expect(marks.map((event) => [event.id, event.phase])).toEqual(
      ids.flatMap((each) => [
        [each, "started"],
        [each, "finished"],
      ]),
    );
    expect(of("tool_result").map((event) => event.id)).toEqual(ids);
    expect(new Set(ids).size).toBe(2);
  });
});
