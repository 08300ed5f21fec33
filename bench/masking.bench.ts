/** Usage: node --expose-gc --import tsx bench/masking.bench.ts */

import { createHash } from "node:crypto";
import { secretFilter } from "../src/workspace/secrets/filter.js";
import { report } from "./report.js";

const MB = 1024 * 1024;
const CHUNK_CHARS = 64 * 1024;

const digest = (seed: unknown, encoding: "hex" | "base64url"): string =>
  createHash("sha256").update(String(seed)).digest(encoding);
const values = Array.from({ length: 500 }, (_, index) => digest(`value ${index}`, "base64url"));
const secrets = secretFilter({ values });

const LINES: Record<string, (index: number) => string> = {
  "a test log": (index) =>
    `✓ test/orders/total_${index}.test.ts > adds the tax of zone ${index % 97} (${index % 13} ms)\n`,
  "a lock file": (index) =>
    `"resolved": "https://registry.example/p${index}.tgz", "integrity": "sha256-${digest(index, "base64url")}",\n`,
  "a secret in every tenth line": (index) =>
    `request ${index} took ${index % 89} ms with ${index % 10 ? digest(index, "hex") : values[index % values.length]}\n`,
  "one line": (index) => digest(index, "base64url"),
};

/** Returns the time, and the most heap that was live on the way. */
function stream(block: string, megabytes: number): { ms: number; heapMb: number } {
  const masking = secrets.stream();
  let [ms, heapMb] = [0, 0];
  for (let done = 1; done <= megabytes; done++) {
    const start = performance.now();
    for (let at = 0; at < block.length; at += CHUNK_CHARS) masking.push(block.slice(at, at + CHUNK_CHARS));
    ms += performance.now() - start;
    if (done % 10 > 0) continue;
    globalThis.gc?.();
    heapMb = Math.max(heapMb, process.memoryUsage().heapUsed / MB);
  }
  return { ms, heapMb };
}

for (const [name, line] of Object.entries(LINES)) {
  let block = "";
  for (let index = 0; block.length < MB; index++) block += line(index);
  const [short, long] = [stream(block, 30), stream(block, 120)];
  const whole = block.repeat(30);
  const start = performance.now();
  secrets.mask(whole);
  report(`30 MB of ${name} at once, ms`, performance.now() - start, "under 1000");
  report(`30 MB of ${name} in chunks, ms`, short.ms, "under 1000");
  report("  live heap with 120 MB over that with 30 MB", long.heapMb / short.heapMb, "about 1");
}
