import { join } from "node:path";
import { expect, test } from "vitest";
import { isTestFile, testedCodeRemark } from "../../src/workspace/files/tested-code.js";
import { tempFolder } from "../support/workspace.js";

test.each([
  ["test_util.py", "import os\nfrom util import f\n", "util.py"],
  ["tests/test_a.py", "from pkg.core import f\r\n", "pkg/core.py"],
  ["tests/a.test.ts", 'import { f } from "../src/a.js";\nimport "vitest";', "src/a.ts"],
  ["test.js", "const a = require('./src/a');", "src/a.ts"],
  ["check_input.py", "from util import f\n", undefined],
  ["latest.py", "from util import f\n", undefined],
  ["test.js", "require('../../outside.js'); require('./missing.js');", undefined],
])("%s holding %j points to %s", async (name, text, code) => {
  const workspace = tempFolder({ "util.py": "", "pkg/core.py": "", "src/a.ts": "" });
  expect((await testedCodeRemark(join(workspace, name), text, workspace))?.split(": ")[1]).toBe(code);
});

test("a file is a test by the runners' conventions, not by a word somewhere in its name", () => {
  const tests =
    "test.py tests.py a/test_a.py a_test.go test-a.js a.test.ts a.spec.e2e.ts a_spec.rb ATest.java spec/a.rb a/__tests__/b.js";
  const code =
    "check.py check.js check_input.py spell_check.py health-check.js src/check.ts spec_parser.py load_test_data.py latest.py testing.py contests/a.py runners/node-test.ts src/test-command.ts src/apispec/spec.py openapi_spec.py src/LoadTest.tsx src/main/java/ABTest.java";
  expect(`${tests} ${code}`.split(" ").filter(isTestFile)).toEqual(tests.split(" "));
});
