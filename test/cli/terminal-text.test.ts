import { expect, test } from "vitest";
import { ProgressView } from "../../src/cli/output/progress-view.js";
import { printable } from "../../src/cli/output/terminal-text.js";
import { callRow, resultBlock } from "../../src/cli/terminal/text/calls.js";
import { fileChangeBlock } from "../../src/cli/terminal/text/diffs.js";
import { replyBlock } from "../../src/cli/terminal/text/messages.js";

const CODES = ["061c", "200e", "200f", "202a", "202b", "202c", "202d", "202e", "2066", "2067", "2068", "2069"];
const textOf = ({ rows }) => rows.map(({ text }) => text).join("\n");

function progressOf(event) {
  let written = "";
  new ProgressView({ write: (text) => (written += text) }).show(event);
  return written;
}

test.each(CODES)("U+%s in a name is shown as text, even beside right-to-left letters", (code) => {
  const control = String.fromCharCode(Number.parseInt(code, 16));
  const path = `א${control}txt.sh`;
  const shown = [
    progressOf({ type: "tool_call", tool: "read", args: { path } }),
    progressOf({ type: "tool_output", id: "1", step: 1, text: path }),
    progressOf({ type: "notice", level: "warning", message: path }),
    callRow({ name: "read", args: { path } }).text,
    textOf(resultBlock({ ok: true, output: path }, 80)),
    textOf(fileChangeBlock(path, undefined, Buffer.from(path), String)),
    textOf(replyBlock(`See a${control}txt.sh`, 80)),
  ];
  for (const text of shown) {
    expect(text).toContain(`\\u${code}txt.sh`);
    expect(text).not.toContain(control);
  }
});

test("a reply in a right-to-left script keeps its marks, isolates and joiners, but no override", () => {
  for (const reply of ["הרץ \u2066npm test\u2069 עכשיו!\u200f", "\u202bمی\u200cخواهم C++\u200e\u202c"]) {
    expect(printable(reply)).toBe(reply);
    expect(textOf(replyBlock(reply, 80))).toBe(reply);
  }
  expect(printable("שלום \u202etxt.sh")).toBe("שלום \\u202etxt.sh");
});
