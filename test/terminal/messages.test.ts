import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../support/workspace.js";
import { ctrl, KEY } from "./screen.js";
import { reply, scriptedTerminal, write } from "./scripted-terminal.js";

test("@file attaches the text once, which counts as read; any other @ stays text", async () => {
  const files = { "a.txt": "alpha\n", "my notes.md": "\ufeffbeta\r\n" };
  const terminal = await scriptedTerminal([write("a.txt", "new\n"), reply("Ended.")], { files });
  terminal.press("See @notes");
  await terminal.see(/▸ my notes\.md/);
  await terminal.send(`${KEY.tab}and @a.txt, not @cache or me@a.txt.`, /Attached: my notes\.md, a\.txt.*Ended\./s);
  expect(terminal.prompt(0)).toMatch(/beta.*alpha.*See "my notes\.md" and a\.txt, not @cache or me@a\.txt\./s);
  expect(terminal.prompt(0).match(/alpha/g)).toHaveLength(1);
  expect(terminal.read("a.txt")).toBe("new\n");
});

test("a message whose file can't be attached is not sent, and a secret asks first", async () => {
  const files = { "a.bin": "\0\0", ".env": "K=hidden\n", "a.txt": "alpha\n" };
  const terminal = await scriptedTerminal([write("a.txt", "blind\n"), reply("Ended.")], { files });
  await terminal.send("@a.txt @a.bin here", /not sent, since a\.bin can't be attached.*Up brings back/s);
  terminal.press("@.env here\r");
  await terminal.see(/may hold secrets.*y yes/s);
  await terminal.send("n", /not sent, since \.env/);
  await terminal.send("Go.", /Ended\./);
  expect(terminal.prompt()).not.toContain("hidden");
  expect(terminal.read("a.txt")).toBe("alpha\n");
});

test("!command runs unasked and starts no turn, and the model reads its output with the next message", async () => {
  const terminal = await scriptedTerminal([reply("Ended.")], { yes: false });
  await terminal.send("!echo $((6 * 7)); exit 3", /• ! echo.*\n {2}✗ 42/);
  terminal.press("!echo $((7 * 8)); sleep 60\r");
  await terminal.see(/\n {2}56\nEsc stop/);
  terminal.press(KEY.esc);
  await terminal.idle();
  expect(terminal.requests).toEqual([]);
  await terminal.send(" !Why?", /Ended\./);
  expect(terminal.prompt()).toMatch(/The user ran this command:.*42.*56.*!Why\?/s);
});

test("Ctrl-G edits the message in the user's editor, and keeps it where that fails", async () => {
  const editor = join(
    tempFolder({ "ed.sh": 'grep -q more "$1" && exit 1; printf " and\\r\\nmore\\n" >> "$1"' }),
    "ed.sh",
  );
  vi.stubEnv("VISUAL", `sh ${editor}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const terminal = await scriptedTerminal([reply("Ended.")]);
  terminal.press(`This${ctrl("g")}`);
  await terminal.see(/> This and\n {2}more\n/);
  terminal.press(ctrl("g"));
  await terminal.see(/The editor .* failed/s);
  await terminal.send("", /Ended\./);
  expect(terminal.prompt()).toContain("This and\nmore<");
  expect(terminal.text().match(/new session|> This/g)).toEqual(["new session", "> This"]);
});

test("/NAME runs a skill, which the menu offers", async () => {
  const files = {
    ".agents/skills/greet/SKILL.md": "---\nname: greet\ndescription: Says hello.\n---\nGreet $ARGUMENTS.",
  };
  const terminal = await scriptedTerminal([reply("Ended.")], { files: { ...files, who: "the team\n" } });
  terminal.press("/gr");
  await terminal.see(/▸ \/greet +Says hello\./);
  await terminal.send(`${KEY.tab}@who twice`, /> \/greet @who twice\n.*Ended\./s);
  expect(terminal.prompt()).toMatch(/the team.*Greet who twice\./s);
  await terminal.send("/greer now", /Did you mean \/greet/);
});
