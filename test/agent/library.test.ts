import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { judge } from "../support/judge.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";

const files = { "a.txt": "alpha\n", "AGENTS.md": "Use tabs." };
const start = (scripts, hooks, settings) =>
  scriptedAgent(scriptEngine(), scripts, { files, hooks, actionRule: undefined, ...settings });
const toolNames = (agent) => agent.transcript.preamble.tools.map(({ name }) => name);
const write = (path) => call("write", { path, content: "x" });

test("an agent with its own prompt, history and tools hears nothing of code", async () => {
  const search = defineTool({
    name: "search",
    description: "Orders.",
    schema: z.object({ id: z.int() }),
    effects: "read",
    run: () => "Shipped.",
  });
  const messages = [
    { role: "user", content: "Hi." },
    { role: "assistant", content: "Hello." },
  ];
  const { run, agent } = await start([call("search", { id: 7 }), "It shipped."], {
    system: "Help.",
    builtinTools: ["search"],
    tools: [search],
    messages,
  });
  const { of, reply, end } = await run("Where is order 7?");
  expect([agent.transcript.preamble.system, toolNames(agent)]).toEqual(["Help.", ["search", "reply"]]);
  expect(agent.transcript.entries.slice(0, 3)).toMatchObject([
    { text: "Hi." },
    { prose: "Hello." },
    { preface: undefined },
  ]);
  expect([of("tool_result")[0].output, reply, end]).toEqual([
    "Shipped.",
    "It shipped.",
    { type: "turn_finished", reason: "reply", steps: 2 },
  ]);
});

test.each([
  [{ builtinTools: ["raed"] }, /"raed": use some of read/],
  [{ messages: [{ role: "system", content: "x" }] }, /messages\[0\].role/],
  [{ output: z.date() }, /"output" is not a usable schema/],
])("the option %o is refused with its cause", async (options, cause) => {
  await expect(start([], options)).rejects.toThrow(cause);
});

describe.each(["light", "guided"])("typed output under %s", (scaffold) => {
  const zod = z.object({
    year: z.int().refine((year) => year > 1900, "too early"),
    tags: z.array(z.string()).default([]),
  });
  const typed = (scripts, output, settings) =>
    start(scripts, { system: "Extract.", builtinTools: [], output }, { scaffold, ...settings });

  test("is held by the grammar after a bounded thought, checked and parsed", async () => {
    const { run, requests } = await typed(['Hm.</think>{"year": 5}', '</think>{"year": 1990}'], zod, { thinking: 64 });
    const { of } = await run();
    expect(
      ["</think>In 1990.", `${"word ".repeat(200)}</think>{"year": 1990}`].map(await judge(requests[0].grammar)),
    ).toEqual([false, false]);
    expect(of("notice")[0].message).toContain("too early");
    expect(of("reply")).toMatchObject([{ text: '{"year": 1990}', output: { year: 1990, tags: [] } }]);
  });

  test("may be any JSON Schema, and fails the turn when it is wrong twice", async () => {
    const schema = { type: "array", items: { type: "integer", maximum: 9 } };
    expect((await (await typed(["[1, 2]"], schema)).run()).of("reply")[0].output).toEqual([1, 2]);
    expect((await (await typed(["[10]", "[11]"], schema)).run()).end).toMatchObject({
      reason: "failed",
      error: expect.stringContaining("9"),
    });
  });
});

describe("hooks", () => {
  test("refuse a call before anyone is asked, a subagent's too", async () => {
    const ask = vi.fn();
    const beforeCall = ({ name }) => (name === "write" ? { allow: false, reason: "Read only." } : undefined);
    const scripts = [write("x"), call("delegate", { goal: "Write." }), write("x"), "Could not.", "No."];
    const { run, cwd } = await start(scripts, { hooks: { beforeCall }, ask }, { yes: false, subagentThinking: "off" });
    const { of } = await run();
    expect(of("tool_result")[0]).toMatchObject({ ok: false, output: "Read only." });
    expect([ask.mock.calls, existsSync(join(cwd, "x"))]).toEqual([[], false]);
  });

  test("change a result, and send a reply back", async () => {
    const hooks = {
      afterCall: (_, { output }) => ({ output: output.replace("alpha", "[hidden]") }),
      beforeReply: ({ text }) => (text.includes("please") ? undefined : { allow: false, reason: "Be polite." }),
    };
    const { run, agent } = await start([call("read", { path: "a.txt" }), "Go.", "Go, please."], { hooks });
    const { of } = await run();
    expect([of("tool_result")[0].output, of("reply").map(({ text }) => text)]).toEqual(["[hidden]\n", ["Go, please."]]);
    expect(agent.transcript.entries.at(-2).text).toBe("Be polite.");
  });

  test.each([
    ["beforeCall", []],
    ["afterCall", ["x"]],
    ["beforeReply", ["x", "y"]],
  ])("%s that throws fails the turn, and the next one works", async (name, written) => {
    const hook = vi.fn().mockImplementationOnce(() => {
      throw new TypeError("oops");
    });
    const { run, cwd, agent } = await start([write("x") + write("y"), "Done.", "Done."], { hooks: { [name]: hook } });
    expect((await run()).end).toMatchObject({ reason: "failed", error: `The ${name} hook failed: oops` });
    expect(["x", "y"].filter((path) => existsSync(join(cwd, path)))).toEqual(written);
    expect(JSON.stringify(agent.transcript.entries)).not.toContain("outcome unknown");
    expect((await run()).end.reason).toBe("reply");
  });
});

describe("instructions", () => {
  async function instructed(workspaceFiles, userFiles, prepare) {
    const [cwd, onSetupEvent] = [tempFolder(workspaceFiles), vi.fn()];
    prepare?.(cwd);
    const { agent } = await start([], { onSetupEvent }, { cwd, home: tempFolder(userFiles) });
    const warnings = onSetupEvent.mock.calls.flatMap(([{ level, message }]) => (level === "warning" ? message : []));
    return { system: agent.transcript.preamble.system, warnings };
  }

  test("are the user's, then the workspace's AGENTS.md or else its CLAUDE.md", async () => {
    const user = { "AGENTS.md": "\uFEFFBe kind.\r\n" };
    expect((await instructed({ "CLAUDE.md": "Use spaces." }, user)).system).toMatch(
      /:\nBe kind\.\n\n.*:\nUse spaces\.$/,
    );
    expect((await instructed({ "CLAUDE.md": "Use spaces.", "AGENTS.md": "Use tabs." })).system).not.toContain("spaces");
  });

  test.each([
    ["UTF-16", { "AGENTS.md": Buffer.from("\uFEFFA rule.", "utf16le") }, undefined, /not UTF-8/],
    ["Latin-1", { "AGENTS.md": Buffer.from("A rule: thé.", "latin1") }, undefined, /not UTF-8/],
    ["a link to a secret", { ".env": "A rule." }, (cwd) => symlinkSync(".env", join(cwd, "AGENTS.md")), /secrets/],
  ])("in %s are left out, with the cause", async (_, workspaceFiles, prepare, cause) => {
    const { system, warnings } = await instructed(workspaceFiles, {}, prepare);
    expect([system.includes("rule"), warnings]).toEqual([false, [expect.stringMatching(cause)]]);
  });
});
