import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { curb, scriptedServer } from "../support/cli.js";
import { freePort, startLlamaServer } from "../support/llama-server.js";
import { callText } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

async function startWorker() {
  const server = process.env.CURB_TEST_LLAMA_SERVER;
  if (!server) throw new Error("Set CURB_TEST_LLAMA_SERVER to a llama-server built with RPC; see docs/engines.md.");
  const port = await freePort();
  const flags = ["--host", "127.0.0.1", "--port", String(port), "--threads", "1"];
  const child = spawn(join(dirname(server), "ggml-rpc-server"), flags, { stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  await vi.waitFor(() => once(connect(port, "127.0.0.1").end(), "connect"), 30_000);
  return { child, address: `127.0.0.1:${port}` };
}

it("runs a model that is split over two workers, and resumes after one has died", async () => {
  const modelPath = await writeThinker("qwen3", { memory: "hybrid" });
  const port = await freePort();
  const startCluster = async () => {
    const workers = [await startWorker(), await startWorker()];
    const rpc = workers.map(({ address }) => address).join();
    const args = ["--rpc", rpc, "--n-gpu-layers", "99", "--tensor-split", "1,2", "--flash-attn", "off"];
    const server = await startLlamaServer({ modelPath, port, contextSize: 8192, args });
    onTestFinished(server.stop);
    return { workers, server };
  };
  const { workers, server } = await startCluster();
  const killWorker = (body) => {
    workers[1].child.kill("SIGKILL");
    return { body };
  };
  const read = callText("read", { path: "a.txt" });
  const proxy = await scriptedServer(server, [read, killWorker, callText("reply", { text: "It says alpha." })]);
  const options = { cwd: tempFolder({ "a.txt": "alpha\n" }), env: { CURB_HOME: tempFolder() } };

  const broken = await curb(["run", "Read a.txt", "--server", proxy.url, "--thinking", "off"], options);
  expect(broken).toMatchObject({ code: 1, stderr: expect.stringMatching(/connection to .* failed.*llama-server/) });

  await server.stop();
  await startCluster();
  const resumed = await curb(["run", "--continue"], options);
  expect(resumed, resumed.stderr).toMatchObject({ code: 0, stdout: "It says alpha.\n" });
});
