import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { reply, shell } from "../safety/support.js";
import { CLI, scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { choose, connectEditor } from "./support.js";

async function startAcp(flags, options) {
  const child = spawn(process.execPath, [CLI, "acp", ...flags], {
    env: { PATH: process.env.PATH, CURB_HOME: tempFolder() },
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const printed = [];
  child.stdout.on("data", (bytes) => printed.push(bytes));
  child.stderr.resume();
  const editor = await connectEditor(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), options);
  return { child, printed, editor };
}

test("curb acp runs two sessions on one in-process model, writes only the protocol, and ends with its input", async () => {
  const flags = ["--model", await writeThinker("qwen3"), "--gpu", "off", "--threads", "1", "--thinking", "unbounded"];
  const { child, printed, editor } = await startAcp(flags);
  expect(editor.hello).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });

  const [first, second] = await Promise.all([editor.open(tempFolder()), editor.open(tempFolder())]);
  const thinksOn = async () => {
    editor.updates.length = 0;
    await vi.waitFor(() => expect(editor.text("agent_thought").length).toBeGreaterThan(20), 60_000);
  };
  const turn = first.prompt("Think.");
  await thinksOn();
  second.prompt("Think too.").catch(() => {});
  await first.cancel();
  expect(await turn).toEqual({ stopReason: "cancelled" });
  await thinksOn();

  child.stdin.end();
  expect(await once(child, "close")).toEqual([0, null]);
  const lines = Buffer.concat(printed).toString().trimEnd().split("\n");
  expect(new Set(lines.map((line) => JSON.parse(line).jsonrpc))).toEqual(new Set(["2.0"]));
});

test("under --sandbox a command runs unasked, and the editor can refuse to let one out", async () => {
  const server = await startLlamaServer({ modelPath: await writeThinker("qwen3") });
  onTestFinished(() => server.stop());
  const [cwd, outside] = [tempFolder(), tempFolder()];
  const { url } = await scriptedServer(server, [shell("touch made"), shell(`touch ${outside}/a`), reply("Done.")]);
  const flags = ["--server", url, "--thinking", "off", "--scaffold", "light", "--sandbox"];
  const { editor } = await startAcp(flags, { permit: choose("reject_once") });
  expect(await (await editor.open(cwd)).prompt("Go.")).toEqual({ stopReason: "end_turn" });
  expect(editor.questions.map((asked) => JSON.stringify(asked))).toEqual([expect.stringContaining("sandbox blocked")]);
  expect([readdirSync(cwd), readdirSync(outside)]).toEqual([["made"], []]);
});
