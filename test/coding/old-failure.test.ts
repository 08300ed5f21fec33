import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callText as call } from "../support/scripted.js";
import { block, bug, coding } from "./support.js";

const bash = (command) => `\`\`\`bash\n${command}\n\`\`\``;
const files = {
  "calc.js": bug("-"),
  "calc.js.orig": "",
  Makefile: 'test:\n\t@echo calc.js:3; grep -q "a + b" calc.js\n',
};
const guided = (scripts) => coding("guided", ["command", "make test", ...scripts], { files });

describe("where the project's tests already fail", () => {
  test("a command's work stays, and no source is changed", async () => {
    const { run, read, cwd } = await guided([bash("rm calc.js.orig"), "Deleted."]);
    const { end, reply, of } = await run("Delete the .orig files.");
    expect([existsSync(join(cwd, "calc.js.orig")), read("calc.js")]).toEqual([false, bug("-")]);
    expect([end.verdict, of("attempt_started").length, reply]).toEqual([
      "check_fails",
      1,
      expect.stringMatching(/^Deleted\./),
    ]);
  });

  test("a command that fails is finished with the tools, which are told the task again", async () => {
    const again = call("shell", { command: "mkdir old && mv calc.js.orig old/" });
    const { run, prompt, cwd } = await guided([bash("mv calc.js.orig old/"), again, "Moved."]);
    const { of } = await run("Move calc.js.orig into old.");
    expect([existsSync(join(cwd, "old/calc.js.orig")), of("attempt_started").length]).toEqual([true, 1]);
    expect(prompt(3)).toContain("The task is: Move calc.js.orig into old.");
  });

  test("a command that changes no file is not run again", async () => {
    const { run } = await guided([bash("test -e calc.js"), "It is there."]);
    const { reply, of } = await run("See to calc.js.");
    expect([reply, of("attempt_started").length]).toEqual([expect.stringMatching(/^It is there\./), 1]);
  });

  test("a fix that was taken for running them is still made", async () => {
    const { run, read } = await guided([bash("make test"), block("+"), "Fixed."]);
    expect([(await run("Fix add in calc.js, then run the tests.")).end.verdict, read("calc.js")]).toEqual([
      "done",
      bug("+"),
    ]);
  });
});
