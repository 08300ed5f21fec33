import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempFolder } from "../support/workspace.js";
import { openTerminal } from "../terminal/pty.js";
import { ctrl } from "../terminal/screen.js";
import { screenshot } from "./screenshot.js";
import { env, modelPath } from "./support.js";

const PATIENCE = 600_000;
const SETTINGS = "[app]\nname = notes\ndebug = true\nworkers = 4\n";

test("two turns in the terminal, with an answer now, a new budget and an approved edit", async () => {
  const terminal = await openTerminal(["--model", modelPath, "--seed", "1"], {
    cwd: tempFolder({ "app.ini": SETTINGS }),
    env,
  });
  /** Presses Ctrl-N in each long thought, until the turn has ended or asks. */
  async function sendAndHurry(message) {
    terminal.press(`${message}\r`);
    await terminal.see(/Esc stop/);
    const hasPaused = () => {
      const text = terminal.text();
      if (Number(/thinking [█░]+ (\d+)\/1500/.exec(text)?.[1]) >= 60) terminal.press(ctrl("n"));
      return /y yes {2}n no/.test(text) || !/Esc stop/.test(text);
    };
    await expect.poll(hasPaused, { timeout: PATIENCE, interval: 1000 }).toBe(true);
  }

  await sendAndHurry("Is debug mode on in app.ini?");
  await terminal.send("/thinking 64", /thinking 64/i);
  await sendAndHurry("Turn it off.");
  terminal.press("y\r");
  await expect.poll(terminal.text, { timeout: PATIENCE, interval: 1000 }).not.toMatch(/Esc stop|y yes/);
  console.log(terminal.text());

  expect(terminal.text()).toMatch(/▸ thought \d\d\/1500 tokens, cut.*▸ thought \d+\/64 tokens/s);
  expect(readFileSync(join(terminal.cwd, "app.ini"), "utf8")).toBe(SETTINGS.replace("true", "false"));
  if (process.env.CURB_TEST_SCREENSHOT) {
    const rows = terminal.text().split("\n");
    const shown = terminal.lines().slice(
      rows.findIndex((row) => row.startsWith("curb  ")),
      rows.length,
    );
    writeFileSync(process.env.CURB_TEST_SCREENSHOT, screenshot(shown, terminal.cwd));
  }
});
