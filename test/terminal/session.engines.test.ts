import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { curb, scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { openTerminal } from "./pty.js";
import { ctrl } from "./screen.js";

const modelPath = await writeThinker("qwen3");

async function serve(texts) {
  const server = await startLlamaServer({ modelPath });
  onTestFinished(() => server.stop());
  return scriptedServer(
    server,
    texts.map((text) => call("reply", { text })),
  );
}

test("/model keeps the conversation between servers and listed weights, and a failure keeps the model", async () => {
  const { url } = await serve(["First.", "Second."]);
  const user = tempFolder();
  const folder = join(user, ".lmstudio/models/someone/tiny");
  mkdirSync(folder, { recursive: true });
  copyFileSync(modelPath, join(folder, "tiny-F16.gguf"));
  const env = { HOME: user, CURB_THINKING: "off" };
  const terminal = await openTerminal(["--server", url], { env, cwd: tempFolder({ "bad.gguf": "no" }) });
  await terminal.send("Remember me.", /First\./);
  await terminal.send("/model", /▸ tiny-F16/);
  await terminal.send("", /The model is.*The model is/s);
  await terminal.send("/model bad.gguf", /✗ .*bad\.gguf/s);
  await terminal.send(`/model ${modelPath}`, /✗.*The model is/s);
  await terminal.send("/status", /engine +local/);
  await terminal.send(`/model ${url}`, /skills.*The model is/s);
  await terminal.send("And now?", /Second\./);
  await terminal.send("/model tiny-F16", /Second\..*The model is/s);
  terminal.press(ctrl("d"));
  expect(await terminal.exited()).toBe(0);

  const again = await openTerminal(["--continue"], { env, cwd: terminal.cwd, home: terminal.home });
  await again.send("/status", /Remember me.*First\..*And now\?.*Second\..*engine +local/s);
});

test("Ctrl-Z gives the shell a sane terminal, and fg brings back the message", async () => {
  const { url } = await serve(["Back."]);
  const shell = 'set -m; "$@"; stty -a; echo suspended; read line; fg; read line';
  const terminal = await openTerminal(["--server", url, "--thinking", "off"], { shell });
  terminal.press(`Half${ctrl("z")}`);
  const [settings] = await terminal.see(/speed.*suspended/s);
  expect(settings.replaceAll("\n", "")).not.toMatch(/-icanon|-isig|-echo\b/);
  await terminal.send("", /suspended.*> Half/s);
  await terminal.send(" done.", /> Half done\.\n\n {2}Back\./);
});

test("curb run takes /NAME for a skill in the home folder", async () => {
  const { url } = await serve(["Done."]);
  const user = tempFolder({ ".claude/skills/greet/SKILL.md": "---\nname: greet\ndescription: Hello.\n---\nWave at" });
  const env = { HOME: user, CURB_HOME: tempFolder() };
  const { events } = await curb(["run", "/greet them", "--server", url, "--thinking", "off", "--json"], { env });
  const { stdout } = await curb(["sessions", "export", events[0].sessionId], { env });
  expect(JSON.parse(stdout).entries[0].text).toMatch(/Wave at\n\nthem$/);
});
