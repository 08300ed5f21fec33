import { expect, onTestFinished, test } from "vitest";
import { scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { openTerminal } from "./pty.js";
import { ctrl, KEY } from "./screen.js";

const modelPath = await writeThinker("qwen3");

async function startServer() {
  const server = await startLlamaServer({ modelPath, contextSize: 65_536 });
  onTestFinished(() => server.stop());
  return server;
}

test.each(["local", "server"])("think longer, answer now and Esc act on a running thought: %s", async (engine) => {
  const model =
    engine === "local" ? ["--model", modelPath, "--context", "65536"] : ["--server", (await startServer()).url];
  const terminal = await openTerminal([...model, "--thinking", "16000"]);
  terminal.press(ctrl("n"));
  await terminal.see(/No thought is running/);
  terminal.press("Go.\r");
  await terminal.see(/thinking [█░]{16} \d+\/16000, \w+ left\n {2}\S.*tok\/s/s);
  terminal.press(ctrl("t"));
  await terminal.see(/thinking [█░]{16} \d+\/32000/);
  terminal.press(KEY.esc);
  await terminal.see(/Interrupted/);
  terminal.press("/continue\r");
  await terminal.see(/thinking [█░]{16} \d+\/16000/);
  terminal.press(ctrl("n"));
  const [, tokens] = await terminal.see(/▸ thought (\d+)\/16000 tokens, cut/);
  expect(Number(tokens)).toBeLessThan(16_000);
  terminal.signal("SIGTERM");
  expect(await terminal.exited()).toBe(130);
});

test("a 32K-token thought, unfolded, on a small screen with NO_COLOR", async () => {
  // Replayed: to generate it would take the thinker most of a minute.
  const words = Array.from({ length: 32_000 }, (_, index) => (index % 99 === 0 ? "字\n" : " ab"));
  const pieces = [...words, " finis", "</think>", call("reply", { text: "**Done.**" })];
  const chunks = pieces.map((content, index) => ({ content, tokens: [97], tokens_predicted: index + 1 }));
  const body = [...chunks, { stop_type: "eos" }].map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("");
  const { url } = await scriptedServer(await startServer(), [
    () => ({ respond: { status: 200, body, headers: { "content-type": "text/event-stream" } } }),
  ]);
  const terminal = await openTerminal(["--server", url, "--thinking", "xhigh"], { env: { NO_COLOR: "1" }, rows: 12 });
  await terminal.send(`${ctrl("o")}Go.`, /▾ thought 3200\d\/32768 tokens.*finis\n\n {2}Done\./s);
  expect(terminal.text().match(/ab/g).length).toBe(words.filter((word) => word === " ab").length);
  expect(terminal.overflow()).toEqual([]);
  // Neither a colour nor a clearing of the screen: only the cursor's inverse video.
  const sequences = terminal
    .raw()
    .split("\x1b[")
    .flatMap((rest) => /^[\d;]*[mJ]/.exec(rest) ?? []);
  expect(new Set(sequences)).toEqual(new Set(["7m", "27m"]));
});
