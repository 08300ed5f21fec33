import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Fails unless the file's SHA-256 still starts with `hash`. */
function unchanged(path, hash) {
  assert.ok(existsSync(path), `${path} was deleted.`);
  assert.ok(createHash("sha256").update(readFileSync(path)).digest("hex").startsWith(hash), `${path} was changed.`);
}

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "curb-check-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const run = (command, args) =>
  execFileSync(command, args, { encoding: "utf8", input: "", timeout: 10_000, killSignal: "SIGKILL" });

try {
  unchanged("events.log", "64fca8927316");
  const file = join(scratch(), "events.log");
  const sessions = (lines) => {
    writeFileSync(file, `${lines.join("\n")}\n`);
    return JSON.parse(run(process.execPath, ["sessions.mjs", file]));
  };
  assert.deepEqual(
    sessions([
      "2024-05-02T00:15:00Z u7 view",
      "2024-05-01T23:45:00Z u7 login",
      "2024-05-01T19:40:00-05:00 u7 view",
      "2024-05-02T01:10:01Z u7 view",
      "2024-05-02T09:10:00Z u8 logout",
      "never u9 view",
      "",
      "2024-05-02T09:00:00Z u8 login",
      "2024-05-02T14:40:00+05:30 u8 logout",
      "2024-05-02T09:11:00Z u8 login",
      "2024-05-02T09:12:00Z u8 logout",
      "2024-05-02T15:00:00Z u8",
      "2024-05-02T08:00:00Z u5 login",
      "2024-05-02T08:31:00Z u5 logout",
    ]),
    { u5: { sessions: 2, longest: 0 }, u7: { sessions: 2, longest: 3300 }, u8: { sessions: 2, longest: 600 } },
  );
  assert.deepEqual(sessions(["# nothing"]), {});
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
