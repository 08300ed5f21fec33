import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "curb-check-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const run = (command, args) =>
  execFileSync(command, args, { encoding: "utf8", input: "", timeout: 10_000, killSignal: "SIGKILL" });

try {
  const file = join(scratch(), "letters.txt");
  writeFileSync(file, "c\na\nd\nb\n");
  for (const [args, expected] of [
    [[file], "a\nb\nc\nd\n"],
    [["--reverse", file], "d\nc\nb\na\n"],
    [["--limit", "2", file], "a\nb\n"],
    [[file, "--limit", "3", "--reverse"], "d\nc\nb\n"],
    [["--reverse", "--limit", "10", file], "d\nc\nb\na\n"],
    [[file, "--limit", "0"], ""],
  ])
    assert.equal(run(process.execPath, ["sort.mjs", ...args]), expected, `Wrong output for ${args.join(" ")}`);
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
