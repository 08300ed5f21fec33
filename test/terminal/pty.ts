import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { expect, onTestFinished, vi } from "vitest";
import { CLI, PINNED } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";

export const KEY = { enter: "\r", esc: "\x1b", tab: "\t", up: "\x1b[A", down: "\x1b[B", left: "\x1b[D" };
export const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) - 96);
export const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** The shell outlives curb, to report its exit code and the state in which it left the terminal. */
const SHELL = `sh -c 'echo "pid $$"; exec "$@"' sh "$@"; echo "exit $?"; stty -a; echo checked; read line`;

/** The built CLI in a real pseudo-terminal, 60 columns wide, whose screen an emulator keeps. */
export async function openTerminal(
  args,
  { cwd = tempFolder(), home = tempFolder(), env = {}, rows = 24, ready = /\/help for keys/ } = {},
) {
  const size = { cols: 60, rows };
  const emulator = new xterm.Terminal({ ...size, scrollback: 10_000, allowProposedApi: true });
  const child = spawn("sh", ["-c", SHELL, "sh", process.execPath, CLI, ...args], {
    ...size,
    cwd,
    name: "xterm-256color",
    env: { PATH: process.env.PATH, CURB_HOME: home, ...PINNED, CURB_GPU: "off", ...env },
  });
  onTestFinished(() => child.kill());
  let raw = "";
  child.onData((data) => {
    raw += data;
    emulator.write(data);
  });
  const lines = () => {
    const buffer = emulator.buffer.active;
    return Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row));
  };
  /** The screen and what has scrolled off it. */
  const text = () =>
    lines()
      .map((line) => line.translateToString(true).trimEnd())
      .join("\n")
      .trimEnd();
  const see = (pattern, timeout = 30_000) =>
    vi.waitFor(
      () => text().match(pattern) ?? Promise.reject(new Error(`No ${pattern} on this screen:\n${text().slice(-4000)}`)),
      { timeout, interval: 25 },
    );
  const idle = () => vi.waitFor(() => expect(text()).not.toMatch(/Esc stop/), { timeout: 30_000, interval: 25 });
  await see(ready);

  return {
    cwd,
    home,
    lines,
    text,
    see,
    raw: () => raw,
    press: (keys) => child.write(keys),
    signal: (name) => process.kill(Number(/pid (\d+)/.exec(raw)[1]), name),
    /** Lines after the banner that were too wide, so that the emulator had to wrap them. */
    overflow: () =>
      lines()
        .slice(
          text()
            .split("\n")
            .findIndex((line) => line.startsWith("curb  ")),
        )
        .flatMap((line) => (line.isWrapped ? [line.translateToString(true)] : [])),
    /** Sends a line and waits for what it brings, and for the work to end. */
    async send(line, pattern) {
      child.write(line + KEY.enter);
      const match = await see(pattern);
      await idle();
      return match;
    },
    /** The exit code, after checking that the terminal is as curb found it. */
    async exited() {
      const [, code, settings] = await see(/exit (\d+)\n(.*)checked/s);
      expect(settings.replaceAll("\n", "")).not.toMatch(/-icanon|-isig|-echo\b/);
      expect(emulator.modes.bracketedPasteMode).toBe(false);
      expect(raw.lastIndexOf("\x1b[?25h")).toBeGreaterThan(raw.lastIndexOf("\x1b[?25l"));
      return Number(code);
    },
  };
}
