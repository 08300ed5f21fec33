/** Usage: npx tsx bench/sessions.bench.ts */

import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Bench } from "tinybench";
import { loadLog } from "../src/sessions/log-reader.js";
import { FORMAT_VERSION, type SessionRecord } from "../src/sessions/records.js";
import { Session } from "../src/sessions/session.js";
import { median, report } from "./report.js";

const folder = mkdtempSync(join(tmpdir(), "curb-bench-"));
const sampled = { text: "word ".repeat(200), tokens: Array.from({ length: 200 }, (_, index) => index * 500) };
const calls = [{ name: "read", args: { path: "a.txt" } }];
const STEP: SessionRecord[] = [
  {
    type: "entry",
    entry: { role: "assistant", prelude: "bounded", reasoning: sampled.text, prose: "", calls, sampled },
  },
  { type: "result", call: 0, result: { tool: "read", ok: true, output: "a line of a file\n".repeat(200) } },
];

async function appendStep({ journal }: Session): Promise<void> {
  for (const record of STEP) journal.append(record);
  await journal.written();
}

async function sessionOf(megabytes: number): Promise<Session> {
  const preamble = { system: "", date: "2026-01-01", tools: [] };
  const about = {
    id: `${megabytes}`,
    createdAt: "",
    workspace: folder,
    model: "",
    profile: "",
    settings: {},
    preamble,
  };
  const session = await Session.create(join(folder, `${megabytes}.ndjson`), {
    type: "session",
    version: FORMAT_VERSION,
    ...about,
  });
  while (statSync(session.path).size < megabytes * 1e6) await appendStep(session);
  await session.journal.synced();
  return session;
}

const [empty, small, large] = [await sessionOf(0), await sessionOf(10), await sessionOf(100)];

const loads = new Bench({ time: 0, iterations: 5, warmupTime: 0, warmupIterations: 1 });
loads
  .add("10 MB", () => loadLog(small.path), { async: true })
  .add("100 MB", () => loadLog(large.path), { async: true });
await loads.run();
report("load 100 MB / load 10 MB", median(loads, "100 MB") / median(loads, "10 MB"), "about 10");

const appends = new Bench({ time: 0, iterations: 500, warmupTime: 0, warmupIterations: 100 });
appends.add("empty", () => appendStep(empty), { async: true }).add("100 MB", () => appendStep(large), { async: true });
await appends.run();
report(
  "append to 100 MB / append to an empty session",
  median(appends, "100 MB") / median(appends, "empty"),
  "1.2 or less",
);

await Promise.all([empty, small, large].map((session) => session.close()));
rmSync(folder, { recursive: true });
