import { expect, test, vi } from "vitest";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, existsSync: (path) => path !== "/bin/sh" && fs.existsSync(path) };
});

test("where there is no /bin/sh, as on Windows, the shell tool is left out, aloud", async () => {
  const [engine, messages] = [scriptEngine(), []];
  const hooks = { onSetupEvent: ({ message }) => messages.push(message) };
  const { run, requests } = await scriptedAgent(engine, [callText("reply", { text: "ok" })], { hooks });
  expect((await run()).reply).toBe("ok");
  expect(messages).toContainEqual(expect.stringMatching(/no \/bin\/sh.*shell tool.*WSL/));
  const prompt = engine.spell(requests[0].prompt);
  expect(["read", "shell", "check"].filter((name) => prompt.includes(`"name": "${name}"`))).toEqual(["read"]);
});

test("a small model is still guided there, and a check is refused at the start", async () => {
  const scripts = ["answer", callText("reply", { text: "ok" })];
  expect((await (await scriptedAgent(scriptEngine(), scripts, { scaffold: "guided" })).run()).reply).toBe("ok");
  await expect(scriptedAgent(scriptEngine(), [], { check: "true" })).rejects.toThrow(/no \/bin\/sh.*--check/);
});
