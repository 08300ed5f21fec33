import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI } from "../support/cli.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { connectEditor } from "./support.js";

test("curb acp runs two sessions on one in-process model, writes only the protocol, and ends with its input", async () => {
  const flags = ["--model", await writeThinker("qwen3"), "--gpu", "off", "--threads", "1", "--thinking", "unbounded"];
  const child = spawn(process.execPath, [CLI, "acp", ...flags], {
    env: { PATH: process.env.PATH, CURB_HOME: tempFolder() },
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const printed = [];
  child.stdout.on("data", (bytes) => printed.push(bytes));
  child.stderr.resume();
  const editor = await connectEditor(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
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
