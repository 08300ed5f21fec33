import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../support/workspace.js";
import { edit, reply, scriptedTerminal, shell, write } from "./scripted-terminal.js";

test("/diff, /undo and /redo cover commands, work after a resume, and keep to their session", async () => {
  const command = "echo made > b; rm c; printf '\\0' > d; echo 3 >> a";
  const first = await scriptedTerminal([edit("a", "one", "1"), reply("First."), shell(command), reply("Second.")], {
    files: { a: "one\n2\n", c: "gone\n" },
  });
  const { cwd, home } = first;
  await first.send("Go.", /First\./);
  await first.send("More.", /Second\./);
  await first.leave();
  const other = await scriptedTerminal([write("e", "other\n"), reply("Other.")], { cwd, home });
  await other.send("/undo", /nothing to undo/);
  await other.send("Go.", /Other\./);
  await other.leave();

  const terminal = await scriptedTerminal([reply("Noted.")], { cwd, home, resume: first.id });
  await terminal.send("/diff", /has changed 4 files/);
  expect(terminal.text()).toContain("• a changed, +2 -1\n  1 - one\n  1 + 1\n  2   2\n  3 + 3\n");
  expect(terminal.text()).toMatch(/• b created.*\+ made.*• c deleted.*- gone.*• d created, not UTF-8 text/s);
  await terminal.send("/undo", /Restored a\.\n· Deleted b\.\n· Restored c\.\n· Deleted d\./);
  expect([readdirSync(cwd), terminal.read("a")]).toEqual([["a", "c", "e"], "1\n2\n"]);
  await terminal.send("/diff", /has changed 1 file/);
  await terminal.send("/redo", /Deleted c\./);
  expect([readdirSync(cwd), terminal.read("a")]).toEqual([["a", "b", "d", "e"], "1\n2\n3\n"]);
  await terminal.send("/redo", /nothing to redo/);
  await terminal.send("So?", /Noted\./);
  expect(terminal.prompt()).toMatch(/undid your last changes to: a, b, c, d.*restored your changes/s);
});

test("without git, /undo takes back what the file tools did", async () => {
  const terminal = await scriptedTerminal([edit("a", "one", "1"), reply("Ended.")], { files: { a: "one\n" } });
  vi.stubEnv("PATH", tempFolder());
  onTestFinished(() => vi.unstubAllEnvs());
  await terminal.send("Go.", /Ended\./);
  await terminal.send("/undo", /Restored a\./);
  expect(terminal.read("a")).toBe("one\n");
});

test("/rewind returns the prompt to where it stood, offers the message again, and lasts", async () => {
  const terminal = await scriptedTerminal([reply("One."), write("a", "a\n"), reply("Two."), reply("Three.")]);
  await terminal.send("First.", /One\./);
  await terminal.send("Second", /Two\./);
  await terminal.send("/rewind 9", /from 1 to 2/);
  await terminal.send("/rewind", /▸ 2 +Second\n +1 +First\./);
  await terminal.send("", /back before message 2.*> Second\n/s);
  await terminal.send(" again", /Three\./);
  expect(terminal.prompt()).toBe(terminal.prompt(1).replace("Second", "Second again"));
  expect(terminal.read("a")).toBe("a\n");
  await terminal.send("/rewind 1", /back before message 1/);
  await terminal.leave();

  const again = await scriptedTerminal([reply("Four.")], {
    cwd: terminal.cwd,
    home: terminal.home,
    resume: terminal.id,
  });
  await again.send("Anew.", /Four\./);
  expect(again.prompt()).not.toMatch(/First\.|Second/);
  await again.send("/undo", /Deleted a\./);
});

test("/check sets, runs and drops the check", async () => {
  const terminal = await scriptedTerminal([write("done", "x"), reply("Made."), reply("Free.")], { yes: true });
  await terminal.send("/check", /no check yet/);
  await terminal.send("/check test -e done", /The check fails: test -e done.*· check test -e done/s);
  await terminal.send("Go.", /The check passes.*Made\./s);
  expect(terminal.prompt()).not.toContain("The user ran");
  await terminal.send("!rm done", /! rm done/);
  await terminal.send("/check", /rm done.*The check fails/s);
  await terminal.send("/check off", /no check now/);
  await terminal.send("Again.", /> Again\.\n\n {2}Free\./);
});

test("/check holds though a message is sent while it runs", async () => {
  const terminal = await scriptedTerminal([reply("Seen.")], { yes: true });
  await terminal.send("/check echo be''gun; sleep 2", /begun/);
  await terminal.send("Hello.", /Seen\./);
  await terminal.send("/status", /check {3,}echo be/);
});

test("/compact passes on what to keep, and /clear starts a new session", async () => {
  const terminal = await scriptedTerminal([
    shell("seq 500"),
    reply("One."),
    reply("Two."),
    { ungrammatical: "- A summary.\n" },
    reply("Fresh."),
  ]);
  for (const word of ["One", "Two"]) await terminal.send("Go.", new RegExp(`${word}\\.`));
  await terminal.send("/compact the port numbers", /Compacted.*with a summary/);
  expect(terminal.prompt()).toContain("the port numbers");
  await terminal.send("/clear", /Compacted.*new session/s);
  await terminal.send("Hello.", /Fresh\./);
  expect(terminal.prompt()).not.toContain("A summary.");
});

test("/status, /copy and /export", async () => {
  const terminal = await scriptedTerminal([reply("**Größe**\x1b[2J")]);
  await terminal.send("/copy", /no reply to copy/);
  await terminal.send("Go.", /Größe/);
  await terminal.send("/status", /scaffold light.*context +\d+ of 32768.*allowed by --yes.*check +none/s);
  await terminal.send("/copy", /clipboard/);
  expect(terminal.raw()).toContain(`\x1b]52;c;${Buffer.from("**Größe**").toString("base64")}\x07`);
  await terminal.send("/export", /Exported to/);
  expect(terminal.read(`curb-${terminal.id}.md`)).toMatch(/## User\n\n {4}Go\..*Größe/s);
  writeFileSync(join(terminal.cwd, "mine.md"), "mine");
  await terminal.send("/export mine.md", /Not exported: mine\.md exists/);
  expect(terminal.read("mine.md")).toBe("mine");
});

test("/init shows the model the project, runs no check, and asks before it writes AGENTS.md", async () => {
  const files = { "README.md": "A tide table.\n", "go.mod": "module tides\n" };
  const terminal = await scriptedTerminal([write("AGENTS.md", "Run go test.\n"), reply("Drafted."), reply("Hello.")], {
    files,
    check: "touch checked",
  });
  terminal.press("/init\r");
  await terminal.see(/AGENTS\.md is protected.*y yes/s);
  await terminal.send("y", /Read AGENTS\.md and correct it/);
  expect(terminal.prompt(0)).toMatch(/A tide table.*module tides.*Create the file AGENTS\.md/s);
  expect(existsSync(join(terminal.cwd, "checked"))).toBe(false);
  await terminal.send("/new", /correct it.*new session/s);
  await terminal.send("Hi.", /The check passes.*Hello\./s);
  expect(terminal.prompt()).toContain("instructions:\nRun go test.");
});

test("/init proposes afterEdit entries from the project's files", async () => {
  const files = { "package.json": '{"devDependencies": {"prettier": "3"}}', "tsconfig.json": "{}" };
  const terminal = await scriptedTerminal([reply("Drafted.")], { files });
  await terminal.send("/init", /curb trust.*"afterEdit".*prettier.*tsc --noEmit/s);
});

test("what afterEdit tells the model is shown line by line", async () => {
  const afterEdit = [{ files: "*", command: "echo one; echo two; false" }];
  const steps = [write("a.txt", "a"), reply("Written.")];
  const terminal = await scriptedTerminal(steps, { afterEdit, yes: true });
  await terminal.send("Write it.", /fails:\s*\n +└ one *\n +two *\n.*Written/s);
});
