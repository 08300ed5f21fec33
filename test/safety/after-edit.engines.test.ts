import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";

test("under the sandbox, afterEdit runs in it and still gets its files", async () => {
  const outside = join(tempFolder(), "escaped");
  const afterEdit = [{ files: "*.txt", command: `echo "$CURB_FILES" > log; touch ${outside}` }];
  const steps = [callText("write", { path: "a.txt", content: "a" }), callText("reply", { text: "Done." })];
  const { run, read } = await scriptedAgent(scriptEngine(), steps, { afterEdit, sandbox: true, yes: false });
  await run();
  expect(read("log")).toBe("a.txt\n");
  expect(existsSync(outside)).toBe(false);
});
