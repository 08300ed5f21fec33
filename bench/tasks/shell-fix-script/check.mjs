import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const read = (path) => readFileSync(path, "utf8");

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "curb-check-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const run = (command, args, cwd) =>
  execFileSync(command, args, { cwd, encoding: "utf8", input: "", timeout: 10_000, killSignal: "SIGKILL" });

try {
  const root = scratch();
  const names = ["a.txt", "two  words.txt"];
  mkdirSync(join(root, "my notes/deep"), { recursive: true });
  mkdirSync(join(root, "empty"));
  for (const name of [...names, "skip.md", "deep/skip.txt"]) writeFileSync(join(root, "my notes", name), name);
  const backup = (...args) => run("sh", [join(process.cwd(), "backup.sh"), ...args], root).trim();
  assert.equal(backup("my notes", "safe place/new"), "2");
  assert.deepEqual(
    readdirSync(join(root, "safe place/new")).sort(),
    names.map((name) => `${name}.bak`),
  );
  for (const name of names) {
    assert.equal(read(join(root, "safe place/new", `${name}.bak`)), name);
    assert.equal(read(join(root, "my notes", name)), name);
  }
  assert.equal(backup("empty", "none"), "0");
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
