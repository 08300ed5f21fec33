import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { CurbError, UsageError } from "../../src/core/errors.js";
import type { NoticeEvent } from "../../src/core/progress.js";
import type { TokenEngine } from "../../src/engines/engine.js";
import { type Backend, loadBackend, matchLinuxDevices } from "../../src/engines/local/loading/backend.js";
import { loadWithFallback } from "../../src/engines/local/loading/fallback.js";
import { coresInQuota } from "../../src/engines/local/loading/machine.js";
import {
  type LocalEngineOptions,
  machineMemory,
  openLocalEngine,
  readChatTemplate,
} from "../../src/engines/local/open.js";
import { generateAll } from "../support/engines.js";
import { writeThinker } from "../support/thinker.js";

const modelPath = await writeThinker("qwen3");
const scratch = await mkdtemp(join(tmpdir(), "curb-local-"));
afterAll(() => rm(scratch, { recursive: true }));

async function open(options: Partial<LocalEngineOptions>): Promise<{ engine: TokenEngine; notices: NoticeEvent[] }> {
  const notices: NoticeEvent[] = [];
  const emit = (notice: NoticeEvent): number => notices.push(notice);
  const engine = await openLocalEngine({ modelPath, threads: 1, gpu: "off", emit, ...options });
  onTestFinished(() => engine.dispose());
  return { engine, notices };
}

function pretendContainerOf(bytes: number): void {
  const spy = vi.spyOn(process, "constrainedMemory").mockReturnValue(bytes);
  onTestFinished(() => spy.mockRestore());
}

describe("context", () => {
  it("is all that fits by default, and is named in one notice", async () => {
    const { notices } = await open({});
    const message = "Running thinker-qwen3 on CPU, 1 thread, context 65536.";
    expect(notices).toEqual([{ type: "notice", level: "info", message }]);
  });

  it("never exceeds the trained one, and says so if more was asked for", async () => {
    const short = await writeThinker("qwen3", { trainedContext: 2048 });
    expect((await open({ modelPath: short })).engine.info.contextSize).toBe(2048);
    const { engine, notices } = await open({ modelPath: short, contextSize: 100_000 });
    expect(engine.info.contextSize).toBe(2048);
    expect(notices[0]).toMatchObject({ level: "warning", message: expect.stringMatching(/2048.*100000/) });
  });

  it("shrinks to a container's memory, unless its size was given", async () => {
    pretendContainerOf(8 * 1024 ** 2);
    onTestFinished(async () => {
      await (await loadBackend("cpu")).setRamCap(null);
    });
    await expect(open({ contextSize: 65_536 })).rejects.toThrow(/too large for the available RAM.*smaller --context/);
    expect((await open({})).engine.info.contextSize).toBeLessThan(32_768);
  });

  it.each([{ contextSize: 0 }, { contextSize: 1.5 }, { threads: -1 }])("refuses %o", async (options) => {
    await expect(open(options)).rejects.toThrow(UsageError);
  });
});

describe("a bad model file", async () => {
  const whole = await readFile(modelPath);
  it.each([
    ["is empty", Buffer.alloc(0), /--model/],
    ["is a web page", Buffer.from("<html>\n<body>Not found</body></html>"), /magic.*--model/],
    ["ends in its header", whole.subarray(0, 2000), /cut short.*--model/],
    ["ends after its magic", whole.subarray(0, 10), /cut short/],
    ["ends in its weights", whole.subarray(0, -2000), /not within the file bounds.*Download the file again/],
    ["is of an unknown kind", Buffer.from(whole.toString("latin1").replace("llama", "lxxma"), "latin1"), /lxxma/],
  ])("that %s gets one line", async (name, bytes, pattern) => {
    await writeFile(join(scratch, name), bytes);
    const error = await open({ modelPath: join(scratch, name) }).catch((error) => error);
    expect(error).toBeInstanceOf(CurbError);
    expect(error.message).toMatch(pattern);
    expect(error.message).not.toContain("\n");
  });

  it("that is missing, or a folder, is named as such", async () => {
    await expect(open({ modelPath: join(scratch, "none.gguf") })).rejects.toThrow(/no such file/);
    await expect(readChatTemplate(scratch)).rejects.toThrow(/not a file/);
  });
});

describe("GPUs", () => {
  const failing = (broken: readonly Backend[]) => async (backend: Backend) => {
    if (broken.includes(backend)) throw new Error(`no ${backend} memory`);
    return backend;
  };

  it.each([
    [[], "cuda", []],
    [["cuda"], "vulkan", [/CUDA.*no cuda memory.*Trying Vulkan/]],
    [["cuda", "vulkan"], "cpu", [/CUDA/, /Vulkan.*no vulkan memory.*CPU/]],
  ] as const)("with %j broken, %s is taken, aloud", async (broken, taken, warnings) => {
    const messages: string[] = [];
    const emit = ({ message }: NoticeEvent): number => messages.push(message);
    expect(await loadWithFallback(["cuda", "vulkan"], failing(broken), { emit })).toBe(taken);
    expect(messages).toEqual(warnings.map((warning) => expect.stringMatching(warning)));
  });

  it("does not take an abort for a broken GPU", async () => {
    const options = { emit: vi.fn(), signal: AbortSignal.abort(new Error("stop")) };
    await expect(loadWithFallback(["cuda"], failing(["cuda"]), options)).rejects.toThrow("stop");
    expect(options.emit).not.toHaveBeenCalled();
  });

  it("are tried on Linux only where there is a device", () => {
    expect(matchLinuxDevices(["vulkan"], ["null"])).toEqual([]);
    expect(matchLinuxDevices(["vulkan"], ["dri"])).toEqual(["vulkan"]);
    expect(matchLinuxDevices(["vulkan"], ["nvidiactl"])).toEqual(["cuda", "vulkan"]);
  });

  it.runIf(process.platform === "linux")("a backend that really fails leaves a working CPU engine", async () => {
    vi.stubEnv("CUDA_VISIBLE_DEVICES", "");
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const gpu of ["cuda", "metal"] as const) {
      const { engine, notices } = await open({ gpu });
      expect(notices.map(({ level }) => level)).toEqual(["warning", "info"]);
      expect(notices[0]?.message).toMatch(new RegExp(`^${gpu} cannot be used: .+ Going on with the CPU`, "i"));
      expect((await generateAll(engine)).tokens).toHaveLength(20);
    }
  });
});

it("sizes memory and threads to a container", async () => {
  pretendContainerOf(2 ** 30);
  expect(await machineMemory("off")).toEqual({ ram: 2 ** 30 });
  pretendContainerOf(0);
  expect(await machineMemory("off")).toEqual({ ram: totalmem() });
  expect(["250000 100000\n", "max 100000\n"].map(coresInQuota)).toEqual([2, Number.POSITIVE_INFINITY]);
});

it("reads a chat template without the weights", async () => {
  const headless = join(scratch, "no-weights.gguf");
  await writeFile(headless, (await readFile(modelPath)).subarray(0, 20_000));
  expect(await readChatTemplate(headless)).toContain("<think>");
});

it("stops opening when aborted", async () => {
  await expect(open({ signal: AbortSignal.abort(new Error("stop")) })).rejects.toThrow(/^stop$/);
});

it("prints nothing, even for a failed load, and lets the process end", async () => {
  const cut = join(scratch, "cut.gguf");
  await writeFile(cut, (await readFile(modelPath)).subarray(0, -2000));
  const args = ["--import", "tsx", "test/support/quiet-run.ts", cut];
  expect(await promisify(execFile)(process.execPath, args)).toEqual({ stdout: "", stderr: "" });
});
