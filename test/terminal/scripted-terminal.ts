import { Console } from "node:console";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { profileFor } from "../../src/assembly/open-model.js";
import { prepareStart } from "../../src/assembly/resume.js";
import { runTerminal } from "../../src/cli/terminal/run-terminal.js";
import { GrammarModel } from "../../src/models/grammar-model.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scripted } from "../support/scripted.js";
import { sharedHome } from "../support/templates.js";
import { tempFolder } from "../support/workspace.js";
import { watchScreen } from "./screen.js";

// Ink reads these as it loads, and draws nothing where they are set.
vi.hoisted(() => Object.assign(process.env, { CI: "0", CONTINUOUS_INTEGRATION: "0" }));
// Ink needs it, and Vitest's console lacks it.
console.Console ??= Console;

export const reply = (text) => callText("reply", { text });
export const shell = (command) => callText("shell", { command });
export const write = (path, content) => callText("write", { path, content });
export const edit = (path, old, replacement) => callText("edit", { path, old, new: replacement });

/** The whole terminal in this process, 100 columns wide, on the scripted model. `wrap` may change its engine. */
export async function scriptedTerminal(
  scripts,
  { files, cwd = tempFolder(files), home = tempFolder(), resume, wrap = (engine) => engine, ...settings } = {},
) {
  const pinned = { cwd, yes: true, seed: 1, thinking: "off", scaffold: "light", actionRule: "by-state" };
  const sources = { overrides: { ...pinned, ...settings }, env: { CURB_HOME: home } };
  const start = await prepareStart(sources, { resume });
  const plain = scriptEngine();
  const engine = scripted(wrap(plain), scripts);
  const profile = profileFor(start.config, engine.info.chatTemplate, { emit: () => {}, env: sharedHome });
  const model = await GrammarModel.create(engine, profile, start.config);

  const stdin = Object.assign(new PassThrough(), { setRawMode: () => stdin });
  const stdout = Object.assign(new PassThrough({ encoding: "utf8" }), { isTTY: true, columns: 100, rows: 30 });
  const screen = watchScreen({ cols: 100, rows: 30, convertEol: true }, (keys) => stdin.write(keys));
  stdout.on("data", screen.feed);
  const stop = new AbortController();
  const ended = runTerminal(model, start, sources, stop.signal, { stdin, stdout });
  const leave = () => {
    stop.abort();
    return ended;
  };
  onTestFinished(leave);
  const [, id] = await Promise.race([screen.see(/session (\w+).*\/help for keys/s), ended]);
  return {
    ...screen,
    cwd,
    home,
    id,
    leave,
    requests: engine.requests,
    prompt: (index = -1) => plain.spell(engine.requests.at(index).prompt),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
  };
}
