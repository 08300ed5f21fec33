import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const read = (path) => readFileSync(path, "utf8");

try {
  assert.deepEqual(JSON.parse(read("settings.json")), {
    download: { retries: 3, timeout: 30 },
    upload: { retries: 5, timeout: 60 },
    verbose: false,
  });
} catch (error) {
  console.log(error.message);
  process.exitCode = 1;
}
