import { Command } from "commander";
import { vi } from "vitest";
import { withBenchFlags } from "../../src/cli/bench-flags.js";
import { bench } from "../../src/cli/commands/bench.js";
import { UsageError } from "../../src/core/errors.js";
import { benchFolder } from "./support.js";

/** `benchFolder`, with the command run in this process. The test must mock the worker with `in-process-worker.ts`. */
export function benchInProcess(options) {
  const folder = benchFolder(options);
  async function run(args = [], env = {}) {
    const result = { code: 0, stdout: "", stderr: "" };
    const spies = ["stdout", "stderr"].map((name) =>
      vi.spyOn(process[name], "write").mockImplementation((text) => {
        result[name] += text;
        return true;
      }),
    );
    for (const [name, value] of Object.entries({ CURB_HOME: folder.home, ...env })) vi.stubEnv(name, value);
    const before = process.cwd();
    process.chdir(folder.cwd);
    try {
      const command = withBenchFlags(new Command()).parse([...folder.common.slice(1), "--no-sandbox", ...args], {
        from: "user",
      });
      await bench(command.opts(), new AbortController().signal);
    } catch (error) {
      result.code = error instanceof UsageError ? 2 : 1;
      result.stderr += error.message;
    } finally {
      process.chdir(before);
      vi.unstubAllEnvs();
      for (const spy of spies) spy.mockRestore();
    }
    return result;
  }
  return { ...folder, run };
}
