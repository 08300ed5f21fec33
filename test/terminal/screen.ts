import xterm from "@xterm/headless";
import { expect, vi } from "vitest";

export const KEY = { enter: "\r", esc: "\x1b", tab: "\t", up: "\x1b[A", down: "\x1b[B", left: "\x1b[D" };
export const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) - 96);
export const paste = (text) => `\x1b[200~${text}\x1b[201~`;

/** What a person at a terminal sees and types. An emulator keeps the screen that `feed` is given. */
export function watchScreen(size, press) {
  const emulator = new xterm.Terminal({ ...size, scrollback: 10_000, allowProposedApi: true });
  let [raw, bells] = ["", 0];
  emulator.onBell(() => bells++);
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

  return {
    feed(data) {
      raw += data;
      emulator.write(data);
    },
    modes: () => emulator.modes,
    bells: () => bells,
    raw: () => raw,
    lines,
    text,
    see,
    idle,
    press,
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
      press(line + KEY.enter);
      const match = await see(pattern);
      await idle();
      return match;
    },
  };
}
