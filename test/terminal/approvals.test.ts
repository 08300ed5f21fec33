import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { paste } from "./screen.js";
import { edit, reply, scriptedTerminal, shell, write } from "./scripted-terminal.js";

const ASKS = /y yes {2}n no/;

async function asking(scripts, options) {
  const terminal = await scriptedTerminal(scripts, { yes: false, ...options });
  terminal.press("Go.\r");
  await terminal.see(ASKS);
  return terminal;
}

test("a question rings, shows the lines around a change with their numbers, and takes y alone", async () => {
  const files = { "a.txt": "\ufeff1\r\n2\r\n3\r\n4\r\nfive\r\n6\r\n" };
  const terminal = await asking([edit("a.txt", "five", "5"), reply("Ended.")], { files });
  expect(terminal.text()).toMatch(/a\.txt\n│ 2 {3}2\n│ 3 {3}3\n│ 4 {3}4\n│ 5 - five\n│ 5 \+ 5\n│ 6 {3}6\n/);
  await expect.poll(terminal.bells).toBe(1);
  terminal.press("y");
  await terminal.see(/Ended\./);
  expect(terminal.read("a.txt")).toContain("4\r\n5\r\n");
  expect([terminal.text().match(/five/g).length, terminal.bells()]).toEqual([1, 1]);
});

test("a change to a secret shows no line around it", async () => {
  const terminal = await asking([edit(".env", "A=1", "A=2")], { files: { ".env": "A=1\nKEY=hidden\n" } });
  expect(terminal.text()).toMatch(/│ - A=1\n│ \+ A=2/);
  expect(terminal.text()).not.toContain("hidden");
});

test("n refuses, and whatever follows is the reason", async () => {
  const terminal = await asking([shell("touch ran"), reply("Ended.")]);
  terminal.press("n");
  await terminal.see(/Tell the model why/);
  await terminal.send("yes", /Ended\./);
  expect(terminal.prompt()).toContain("They said: yes");
  expect(readdirSync(terminal.cwd)).toEqual([]);
});

test("a word that begins with y, a pasted y and an a without Enter allow nothing", async () => {
  const terminal = await asking([shell("touch ran"), reply("Ended.")]);
  for (const keys of ["a", `\x7f${paste("y")}`, "\x7fyou"]) {
    terminal.press(keys);
    await sleep(500);
  }
  await terminal.send(" must not", /Ended\./);
  expect(terminal.prompt()).toContain("They said: you must not");
  expect(readdirSync(terminal.cwd)).toEqual([]);
});

test("a half-written message outlasts a question", async () => {
  const terminal = await scriptedTerminal([shell("touch ran"), reply("Ended.")], { yes: false });
  terminal.press("Go.\rand why");
  await terminal.see(ASKS);
  expect(readdirSync(terminal.cwd)).toEqual([]);
  terminal.press("y");
  await terminal.see(/Ended\..*> and why\n/s);
  expect(readdirSync(terminal.cwd)).toEqual(["ran"]);
});

test("one always covers edit and write, but no protected file, and saved it holds in the next session", async () => {
  const steps = [write("a.txt", "one\n"), edit("a.txt", "one", "two"), write("AGENTS.md", "x"), reply("Ended.")];
  const terminal = await asking(steps);
  expect(terminal.text()).toContain("always for edits in this workspace");
  terminal.press("s\r");
  await terminal.see(/AGENTS\.md is protected.*y yes/s);
  expect(terminal.read("a.txt")).toBe("two\n");
  await terminal.leave();

  const { cwd, home } = terminal;
  const next = await scriptedTerminal([write("sub/b.txt", "b"), reply("Ended.")], { yes: false, cwd, home });
  await next.send("Go.", /Ended\./);
  expect(next.read("sub/b.txt")).toBe("b");
});

test("Shift-Tab goes round the modes, and /new keeps the one that was chosen", async () => {
  const terminal = await scriptedTerminal([write("a.txt", "a"), reply("Ended.")], { yes: false });
  terminal.press("\x1b[Z");
  await terminal.see(/accept edits · thinking/);
  await terminal.send("/new", /session \w+.*session \w+.*accept edits · thinking/s);
  await terminal.send("Go.", /Ended\./);
  expect(terminal.read("a.txt")).toBe("a");
  terminal.press("\x1b[Z\x1b[Z");
  await terminal.see(/plan · thinking/);
  terminal.press("\x1b[Z");
  await terminal.see(/\n *thinking off/);
});
