import { expect, onTestFinished, test, vi } from "vitest";
import { printGrammar } from "../../src/cli/commands/grammar.js";
import { tempFolder } from "../support/workspace.js";

test.each([
  ["light", true],
  ["guided", false],
])("curb grammar offers the check tool as a step does (%s)", async (scaffold, offered) => {
  const written = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => written.mockRestore());
  await printGrammar({ scaffold, cwd: tempFolder() }, new AbortController().signal);
  expect(/\bcheck\b/.test(String(written.mock.lastCall[0]))).toBe(offered);
});
