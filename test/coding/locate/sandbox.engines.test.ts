import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startSandbox } from "../../../src/assembly/guards.js";
import { prepareStart } from "../../../src/assembly/resume.js";
import { sandboxed } from "../../../src/tools/sandboxed.js";
import { shellTool } from "../../../src/tools/shell.js";
import { Jobs } from "../../../src/workspace/process/jobs.js";
import { tempFolder } from "../../support/workspace.js";
import { locateFailure, PYTHON, placeWith } from "./support.js";

test("the second run is confined as the check was", async () => {
  const [place, outside] = [placeWith(PYTHON), tempFolder()];
  const overrides = { cwd: place.workspace, sandbox: true };
  const sandbox = await startSandbox(await prepareStart({ overrides, env: { CURB_HOME: tempFolder() } }));
  onTestFinished(() => sandbox.close());
  const shell = sandboxed(shellTool(false, new Jobs()), sandbox, undefined);
  const command = `touch ${outside}/mark; PYTHONPATH=src python3 -m unittest discover tests`;
  expect((await locateFailure(command, place, shell))[0]).toMatchObject({
    name: "rebate",
    why: "only failing tests run it",
  });
  expect(readdirSync(outside)).toEqual([]);
});
