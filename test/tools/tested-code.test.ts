import { join } from "node:path";
import { expect, test } from "vitest";
import { testedCodeRemark } from "../../src/workspace/files/tested-code.js";
import { tempFolder } from "../support/workspace.js";

test.each([
  ["test_util.py", "import os\nfrom util import f\n", "util.py"],
  ["tests/test_a.py", "from pkg.core import f\r\n", "pkg/core.py"],
  ["tests/a.test.ts", 'import { f } from "../src/a.js";\nimport "vitest";', "src/a.ts"],
  ["test.js", "const a = require('./src/a');", "src/a.ts"],
  ["latest.py", "from util import f\n", undefined],
  ["test.js", "require('../../outside.js'); require('./missing.js');", undefined],
])("%s holding %j points to %s", async (name, text, code) => {
  const workspace = tempFolder({ "util.py": "", "pkg/core.py": "", "src/a.ts": "" });
  expect((await testedCodeRemark(join(workspace, name), text, workspace))?.split(": ")[1]).toBe(code);
});
