import { expect, test } from "vitest";
import { parseCommandLine } from "../../src/workspace/command-line.js";

const ANY_WORDS = { text: expect.any(String), isSingle: false, mayBeOption: true };

test.each([
  ["npm test", "plain", [["npm", "test"]]],
  [
    "cd 'my é😀' && sleep 2 &\n",
    "plain",
    [
      ["cd", "my é😀"],
      ["sleep", "2"],
    ],
  ],
  ['git commit -m "a \\"b\\"; c" | c\\at', "plain", [["git", "commit", "-m", 'a "b"; c'], ["cat"]]],
  ["ls *.ts '*'", "plain", [["ls", ANY_WORDS, "*"]]],
  [
    "echo $(rm x)",
    "complex",
    [
      ["echo", ANY_WORDS],
      ["rm", "x"],
    ],
  ],
  ["A=1 npm test", "complex", [["npm", "test"]]],
  ["git >log push", "complex", [["git", "push"]]],
  ["while true; do sleep 1; done", "complex", [["true"], ["sleep", "1"]]],
])("%j is %s", async (line, form, commands) => {
  expect(await parseCommandLine(line)).toMatchObject({ form, commands });
});

test.each(["echo 'a", "a && && b", `echo ${"a ".repeat(60_000)}`])("line %# is not parsed", async (line) => {
  expect((await parseCommandLine(line)).form).toBe("unparsed");
});
