import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { edit, reply, scriptedTerminal, shell, write } from "./scripted-terminal.js";

const UNTIL_GO = "until [ -e go ]; do sleep 0.05; done";
const go = ({ cwd }) => writeFileSync(join(cwd, "go"), "");

test("a command's output shows while it runs, and the bell rings when that took long", async () => {
  const terminal = await scriptedTerminal([reply("Quick."), shell(`echo $((6 * 7)); ${UNTIL_GO}`), reply("Ended.")]);
  await terminal.send("Hello.", /Quick\./);
  terminal.press("Go.\r");
  await terminal.see(/running…\n• shell echo.*\n {2}42\nEsc stop/);
  expect(terminal.bells()).toBe(0);
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  go(terminal);
  await expect.poll(terminal.bells, { timeout: 30_000 }).toBe(1);
});

test("a file shows as it is written, with its own backslashes", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const wrap = (engine) => ({
    ...engine,
    async *generate(request) {
      let text = "";
      for await (const event of engine.generate(request)) {
        yield event;
        text += event.text ?? "";
        if (text.includes("third")) await held;
      }
    },
  });
  const content = `first\nprint("a\\n")\nthird${"\nmore".repeat(9)}`;
  const terminal = await scriptedTerminal([write("a.py", content), reply("Ended.")], { wrap });
  terminal.press("Go.\r");
  await terminal.see(/writing a\.py, \d+ tokens\n.*first\n {2}print\("a\\n"\)\n {2}third/s).finally(release);
  await terminal.see(/• write a\.py\n {3}1 \+ first.*Ended\./s);
});

test("the check shows as it runs, with its attempt and its verdict", async () => {
  const files = { a: "bad\n", "test.sh": `cat a; grep -q good a || exit 1; ${UNTIL_GO}` };
  const terminal = await scriptedTerminal([edit("a", "bad", "good"), reply("Ended.")], { files, check: "sh test.sh" });
  terminal.press("Go.\r");
  await terminal.see(
    /• check sh test\.sh\n {2}✗ bad.*The check fails.*attempt 1 · running…\n• check sh test\.sh\n {2}good/s,
  );
  go(terminal);
  await terminal.see(/The check passes: sh test\.sh.*Ended\./s);
});

test("a job is listed until it ends", async () => {
  const terminal = await scriptedTerminal([shell(`(${UNTIL_GO}) &`), reply("Ended.")]);
  await terminal.send("Go.", /Ended\..*\njob %1 \(until/s);
  await terminal.send("/status", /jobs +%1 \(until/);
  go(terminal);
  await expect.poll(terminal.text, { timeout: 30_000 }).not.toMatch(/^job %1/m);
});
