import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempFolder } from "../support/workspace.js";
import { openTerminal } from "../terminal/pty.js";
import { ctrl } from "../terminal/screen.js";
import { screenshot } from "./screenshot.js";
import { env, modelPath } from "./support.js";

const PATIENCE = { timeout: 600_000, interval: 1000 };
const ASKS = /y yes {2}n no/;
const SETTINGS = "[app]\nname = notes\ndebug = true\nworkers = 4\n";
/** As in docs/first-task.md. */
const CART = {
  "cart.mjs":
    "export function total(prices) {\n  let sum = 0;\n  for (let i = 1; i < prices.length; i++) {\n    sum += prices[i];\n  }\n  return sum;\n}\n",
  "cart.test.mjs":
    'import assert from "node:assert/strict";\nimport { total } from "./cart.mjs";\n\nassert.equal(total([5, 10, 20]), 35);\n',
};

const open = (files, flags = []) =>
  openTerminal(["--model", modelPath, "--seed", "1", ...flags], { cwd: tempFolder(files), env });

/** Approves each call, and presses Ctrl-N in each thought with the default budget, until the turn has ended. */
async function takeTurn(terminal, message) {
  terminal.press(`${message}\r`);
  await terminal.see(/Esc stop/);
  const hasEnded = () => {
    const text = terminal.text();
    if (Number(/thinking [█░]+ (\d+)\/1500/.exec(text)?.[1]) >= 60) terminal.press(ctrl("n"));
    if (ASKS.test(text)) terminal.press("y");
    return !ASKS.test(text) && !/Esc stop/.test(text);
  };
  await expect.poll(hasEnded, PATIENCE).toBe(true);
}

test("two turns in the terminal, with an answer now, a new budget and an approved edit", async () => {
  const terminal = await open({ "app.ini": SETTINGS });
  await takeTurn(terminal, "Is debug mode on in app.ini?");
  await terminal.send("/thinking 64", /thinking 64/i);
  await takeTurn(terminal, "Turn it off.");
  console.log(terminal.text());

  expect(terminal.text()).toMatch(/▸ thought \d\d\/1500 tokens, cut.*▸ thought \d+\/64 tokens/s);
  expect(readFileSync(join(terminal.cwd, "app.ini"), "utf8")).toBe(SETTINGS.replace("true", "false"));
});

test("the manual's first task, with an attached file, a check and an approval", async () => {
  const terminal = await open(CART, ["--thinking", "128", "--check", "node cart.test.mjs"]);
  await takeTurn(terminal, "Fix the bug in @cart.mjs. The total is too low.");
  console.log(terminal.text());

  expect(terminal.text()).toMatch(/Attached: cart\.mjs.*The check fails.*The check passes.*Changed: cart\.mjs/s);
  if (process.env.CURB_TEST_SCREENSHOT) {
    const rows = terminal.text().split("\n");
    const shown = terminal.lines().slice(
      rows.findIndex((row) => row.startsWith("curb  ")),
      rows.length,
    );
    writeFileSync(process.env.CURB_TEST_SCREENSHOT, screenshot(shown, terminal.cwd));
  }
});
