import { expect, test } from "vitest";
import { applyCode } from "../../src/matrix/worker/apply-code.js";

const apply = async (blocks, files) => Object.fromEntries(await applyCode(blocks, new Map(Object.entries(files))));
const lines = (text) => text.split("\n").filter(Boolean);

const PYTHON = "from typing import List\n\ndef helper():\n    return 1\n\n@cache\ndef f(xs: List):\n    return 2\n";
const SCRIPT = "/* Doc. */\nconst f = () => {\nlet a = 2\n\nreturn a\n}\n\nmodule.exports = { f }\n";

test("a lone function keeps the file's imports and other functions, and brings its own", async () => {
  const block =
    "import math\nfrom typing import List\n\ndef g():\n    return 3\n\ndef f(xs):\n    return g()\n\nprint(f([]))";
  expect(lines((await apply([block], { "a.py": PYTHON }))["a.py"])).toEqual(
    lines(
      "import math\nfrom typing import List\ndef helper():\n    return 1\ndef g():\n    return 3\ndef f(xs):\n    return g()",
    ),
  );
});

test.each([
  ["alone", "function f() {\n  return 3\n}"],
  ["in the whole file", "/* Doc. */\nfunction f() {\n  return 3\n}\n\nmodule.exports = { f }"],
])("a function that comes %s leaves the exports once", async (_, block) => {
  expect(await apply([block], { "a.js": SCRIPT })).toEqual({
    "a.js": "/* Doc. */\nfunction f() {\n  return 3\n}\n\n\nmodule.exports = { f }\n",
  });
});

test("the last version wins, in the file that defines it, and other blocks go nowhere", async () => {
  const blocks = ["def f():\n    return 2", "def f():\n    return 3", "python3 test.py"];
  expect(await apply(blocks, { "a.py": "def g():\n    pass\n", "b.py": "def f():\n    pass\n" })).toEqual({
    "b.py": "def f():\n    return 3\n",
  });
});

test("code that fits nowhere replaces the only file, and no code changes nothing", async () => {
  expect(await apply(["port=2"], { "a.ini": "port=1\n" })).toEqual({ "a.ini": "port=2\n" });
  expect(await apply(["port=2"], { "a.ini": "", "b.ini": "" })).toEqual({});
  expect(await apply([], { "a.py": PYTHON })).toEqual({});
});
