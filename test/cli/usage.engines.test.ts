import { expect, test } from "vitest";
import { curb } from "../support/cli.js";
import { judge } from "../support/judge.js";
import { callText } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

const unknownFamily = await writeThinker("unknown");

test.each([
  [["run", "x", "--thinkng", "64"], 2, /unknown option.*--thinking/],
  [["run", "x", "--thinking", "0"], 2, /--thinking.*"off" or "unbounded"/],
  [["run", "x", "--context", "big"], 2, /--context.*"big".*number/],
  [["run", "x", "--profile", "llama"], 2, /--profile.*qwen-think/],
  [["run", "x", "--engine", "server"], 2, /--server URL/],
  [["run", "x", "--server", "ftp://localhost"], 2, /not an HTTP address/],
  [["run", "x", "--cwd", "nowhere"], 2, /not a folder.*--cwd/],
  [["run", "x", "--config", "none.json"], 2, /no config file/],
  [[], 2, /no terminal.*curb run/],
  [["--thinking", "low", "--yes"], 2, /no terminal.*curb run/],
  [["--thinkng", "low"], 2, /unknown option.*--thinking/],
  [["docter"], 2, /unknown command 'docter'.*doctor/],
  [["--yes", "run", "x"], 2, /flags go after the command/],
  [["doctor", "extra"], 2, /too many arguments/],
  [["run", " "], 2, /task is empty/],
  [["run", "x", "--model", "junk.gguf"], 1, /junk\.gguf.*GGUF/],
])("%j gives one line and exit %i", async (args, exitCode, message) => {
  const { code, stdout, stderr } = await curb(args, { cwd: tempFolder({ "junk.gguf": "not a model" }) });
  expect(stderr).toMatch(/^curb: .*\n$/);
  expect(stderr).toMatch(message);
  expect([code, stdout]).toEqual([exitCode, ""]);
});

test.each([
  [["help"], /talk in the terminal.*--resume.*Commands:/s],
  [["help", "run"], /^Usage: curb run.*--json/s],
])("%j prints help", async (args, text) => {
  expect(await curb(args)).toMatchObject({ code: 0, stdout: expect.stringMatching(text) });
});

test("a model with an unknown template names --profile", async () => {
  const { code, stderr } = await curb(["run", "x", "--model", unknownFamily]);
  expect([code, stderr.trim().split("\n").at(-1)]).toEqual([1, expect.stringMatching(/^curb: No profile.*--profile/)]);
});

test("curb grammar prints what a step gets", async () => {
  const printed = async (...flags) => judge((await curb(["grammar", ...flags])).stdout);
  const reply = callText("reply", { text: "ok" });
  const thought = (length) => `${"x".repeat(length)}</think>${reply}`;
  const texts = [thought(6000), thought(6001), reply, "Done.", callText("glob", { pattern: "*" })];
  expect(texts.map(await printed("--hand-off", "false"))).toEqual([true, false, true, false, true]);
  expect(texts.map(await printed("--final"))).toEqual([true, true, true, false, false]);
  expect(texts.map(await printed("--thinking", "off", "--after-success"))).toEqual([false, false, true, true, true]);
  expect((await curb(["grammar", "--model", await writeThinker("gemma4")])).stdout).toContain("channel-char{1000}");
});

test("a workspace's config grants nothing until curb trust", async () => {
  const options = { cwd: tempFolder({ "harness.config.json": '{"yes": true}' }), env: { CURB_HOME: tempFolder() } };
  expect((await curb(["grammar"], options)).stderr).toMatch(/Ignoring yes.*curb trust/);
  expect((await curb(["trust"], options)).stdout).toContain('"yes": true');
  expect((await curb(["grammar"], options)).stderr).toBe("");
});
