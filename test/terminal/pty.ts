import { spawn } from "@lydell/node-pty";
import { expect, onTestFinished } from "vitest";
import { CLI, PINNED } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";
import { watchScreen } from "./screen.js";

/** The shell outlives curb, to report its exit code and the state in which it left the terminal. */
const SHELL = `sh -c 'echo "pid $$"; exec "$@"' sh "$@"; echo "exit $?"; stty -a; echo checked; read line`;

/** The built CLI in a real pseudo-terminal, 60 columns wide, whose screen an emulator keeps. */
export async function openTerminal(
  args,
  { cwd = tempFolder(), home = tempFolder(), env = {}, rows = 24, ready = /\/help for keys/, shell = SHELL } = {},
) {
  const size = { cols: 60, rows };
  const child = spawn("sh", ["-c", shell, "sh", process.execPath, CLI, ...args], {
    ...size,
    cwd,
    name: "xterm-256color",
    env: { PATH: process.env.PATH, CURB_HOME: home, ...PINNED, CURB_GPU: "off", ...env },
  });
  onTestFinished(() => child.kill());
  const { feed, modes, ...screen } = watchScreen(size, (keys) => child.write(keys));
  const { see, raw } = screen;
  child.onData(feed);
  await see(ready);

  return {
    ...screen,
    cwd,
    home,
    signal: (name) => process.kill(Number(/pid (\d+)/.exec(raw())[1]), name),
    /** The exit code, after checking that the terminal is as curb found it. */
    async exited() {
      const [, code, settings] = await see(/exit (\d+)\n(.*)checked/s);
      expect(settings.replaceAll("\n", "")).not.toMatch(/-icanon|-isig|-echo\b/);
      expect(modes().bracketedPasteMode).toBe(false);
      expect(raw().lastIndexOf("\x1b[?25h")).toBeGreaterThan(raw().lastIndexOf("\x1b[?25l"));
      return Number(code);
    },
  };
}
