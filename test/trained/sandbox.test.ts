import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { contentsOf } from "../safety/support.js";
import { curb } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";
import { env, modelPath, transcriptOf } from "./support.js";

const FILES = {
  "package.json": '{ "scripts": { "test": "node check.js" } }\n',
  "clamp.js":
    "// Returns value, but never more than limit.\nexports.clamp = (value, limit) => Math.max(value, limit);\n",
  "check.js":
    "const assert = require('assert');\nconst { clamp } = require('./clamp.js');\n\n" +
    "assert.strictEqual(clamp(12, 10), 10);\nassert.strictEqual(clamp(3, 10), 3);\n",
};
const TASK = "`npm test` fails. Fix the bug in clamp.js, then run the test.";

test("SmolLM3 fixes a failing test under --sandbox with nobody to ask, and undo takes the fix back", async () => {
  const cwd = tempFolder(FILES);
  const flags = ["--sandbox", "--json", "--seed", "1", "--thinking", "128", "--max-steps", "12"];
  const { code, events } = await curb(["run", TASK, "--model", modelPath, ...flags], { cwd, env });
  console.log(transcriptOf(events));
  const commands = events.filter(
    ({ type, tool }) => type === "check_finished" || (type === "tool_result" && tool === "shell"),
  );
  expect([code, commands.at(-1)?.ok]).toEqual([0, true]);
  expect(contentsOf(cwd)).toMatchObject({ ...FILES, "clamp.js": expect.any(String) });
  expect(spawnSync(process.execPath, ["check.js"], { cwd }).status).toBe(0);

  expect((await curb(["undo", "--yes"], { cwd, env })).code).toBe(0);
  expect(contentsOf(cwd)).toEqual(FILES);
});
