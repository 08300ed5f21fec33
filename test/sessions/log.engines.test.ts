import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, copyFileSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { OUTCOME_UNKNOWN } from "../../src/sessions/history.js";
import { loadLog } from "../../src/sessions/log-reader.js";
import { rewriteLog } from "../../src/sessions/rewrite.js";
import { Session } from "../../src/sessions/session.js";
import { readSidecars } from "../../src/sessions/sidecars.js";
import { tempFolder } from "../support/workspace.js";

const HEADER = {
  type: "session",
  version: 1,
  id: "abc",
  createdAt: "2026-01-01T00:00:00.000Z",
  workspace: "/project",
  model: "m",
  profile: "plain",
  settings: {},
  preamble: { system: "", date: "2026-01-01", tools: [] },
};
const user = (text) => ({ type: "entry", entry: { role: "user", text } });
const step = (calls, reasoning = "") => ({
  type: "entry",
  entry: {
    role: "assistant",
    prelude: "bounded",
    reasoning,
    prose: "",
    calls: calls.map((name) => ({ name, args: {} })),
  },
});
const result = (call, output) => ({ type: "result", call, result: { tool: "read", ok: true, output } });
const entriesOf = async (path) => (await loadLog(path)).history.entries;
const texts = (entries) => entries.flatMap((entry) => entry.text ?? entry.results?.map(({ output }) => output) ?? []);

async function append(session, records) {
  for (const record of records) session.journal.append(record);
  await session.close();
  return session.path;
}
const write = async (records) => append(await Session.create(join(tempFolder(), "abc.ndjson"), HEADER), records);

test("a log is private, and holds what was appended once it is closed", async () => {
  const path = await write([user("a\nb\u2028"), step(["read"]), result(0, "seen")]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(texts(await entriesOf(path))).toEqual(["a\nb\u2028", "seen"]);
});

test("a call with no result has an unknown outcome, but a sole reply needs none", async () => {
  const path = await write([user("go"), step(["read", "shell"]), result(0, "seen"), user("on"), step(["reply"])]);
  expect(texts(await entriesOf(path))).toEqual(["go", "seen", OUTCOME_UNKNOWN, "on"]);
});

test("a log cut at any byte keeps every whole record, old and new, also when it is cut twice", async () => {
  const path = await write([user("é1"), user("😀2")]);
  const whole = readFileSync(path);
  const headerEnd = whole.indexOf("\n");
  const ends = [whole.indexOf("\n", headerEnd + 1), whole.length - 1];
  for (let cut = headerEnd; cut <= whole.length; cut++) {
    writeFileSync(path, whole.subarray(0, cut));
    const old = ["é1", "😀2"].filter((_, index) => cut >= ends[index]);
    await append(await Session.open(path), [user("new")]);
    const { history, corruptLines } = await loadLog(path);
    expect([texts(history.entries), corruptLines], `cut at ${cut}`).toEqual([[...old, "new"], []]);

    writeFileSync(path, readFileSync(path).subarray(0, cut + (cut % 20)));
    await append(await Session.open(path), [user("newer")]);
    expect(texts(await entriesOf(path))).toEqual([...old, "newer"]);
  }
});

test("a 32K-token thought is gzipped in its record and loads whole", async () => {
  const reasoning = Array.from({ length: 32_768 }, (_, index) => `w${index % 977} `).join("");
  const record = step([], reasoning);
  record.entry.sampled = { text: reasoning, tokens: Array.from({ length: 32_768 }, (_, index) => index % 977) };
  const path = await write([record]);
  expect(statSync(path).size).toBeLessThan(reasoning.length / 4);
  expect(await entriesOf(path)).toEqual([record.entry]);
});

test("a log saved with a BOM and CRLF loads like a clean one", async () => {
  const path = await write([user("one"), user("two")]);
  writeFileSync(path, `\uFEFF${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`);
  const { history, corruptLines } = await loadLog(path);
  expect([texts(history.entries), corruptLines]).toEqual([["one", "two"], []]);
});

test.each([
  ["cut short", (line) => line.slice(0, 20)],
  ["of the wrong shape", (line) => line.replace('"calls":[', '"calls":[7,')],
])("a record in the middle that is %s is reported, and its neighbours load", async (_, damage) => {
  const path = await write([user("go"), step(["read"]), result(0, "first"), step(["read"]), result(0, "second")]);
  const lines = readFileSync(path, "utf8").split("\n");
  writeFileSync(path, lines.with(4, damage(lines[4])).join("\n"));
  const { history, corruptLines } = await loadLog(path);
  expect([texts(history.entries), corruptLines]).toEqual([["go", "first", "second"], [5]]);
  expect((await rewriteLog(path)).corruptLinesKept).toBe(1);
  expect(readFileSync(path, "utf8")).toContain(damage(lines[4]));
});

test("a log from a newer version is refused untouched", async () => {
  const folder = tempFolder({ "abc.ndjson": `${JSON.stringify({ ...HEADER, version: 99 })}\n{"torn` });
  const path = join(folder, "abc.ndjson");
  const before = readFileSync(path);
  await expect(Session.open(path)).rejects.toThrow(/version 99.*upgrade/);
  await expect(rewriteLog(path)).rejects.toThrow(/version 99/);
  expect([readFileSync(path), readdirSync(folder)]).toEqual([before, ["abc.ndjson"]]);
});

test("a rewrite drops dead and torn records and loads the same", async () => {
  const compaction = { type: "compaction", entries: [user("go").entry] };
  const path = await write([user("go"), step(["read"]), result(0, "dead"), compaction]);
  appendFileSync(path, '{"type":"entry","ent');
  await append(await Session.open(path), [user("more")]);
  const before = await entriesOf(path);
  expect(texts((await loadLog(path, "lived")).history.entries)).toEqual(["go", "dead", "more"]);
  utimesSync(path, 1000, 1000);
  await rewriteLog(path);
  expect(statSync(path).mtimeMs).toBe(1_000_000);
  expect(await entriesOf(path)).toEqual(before);
  expect(readFileSync(path, "utf8").trimEnd().split("\n")).toHaveLength(3);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("a second process is refused, and the lock of a killed one is not in the way", async () => {
  const path = await write([]);
  const module = new URL("../../dist/sessions/session.js", import.meta.url);
  const program = `await (await import("${module}")).Session.open(process.argv[1]); console.log(); setInterval(() => {}, 1e6)`;
  const holder = spawn(process.execPath, ["--input-type=module", "-e", program, path]);
  onTestFinished(() => holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  await expect(Session.open(path)).rejects.toThrow(`in use by process ${holder.pid}`);
  await expect(rewriteLog(path)).rejects.toThrow("in use");
  holder.kill("SIGKILL");
  await once(holder, "exit");
  const session = await Session.open(path);
  await expect(Session.open(path)).rejects.toThrow("in use");
  await session.close();
  expect(readdirSync(join(path, ".."))).toEqual(["abc.ndjson"]);
});

test("the fixture of format version 1 opens whole", async () => {
  const fixture = new URL("fixtures/v1/", import.meta.url).pathname;
  const path = join(tempFolder(), "session.ndjson");
  copyFileSync(join(fixture, "session.ndjson"), path);
  const session = await Session.open(path);
  await session.close();
  const { entries } = session.journal;
  expect(session.corruptLines).toEqual([]);
  expect(entries.filter(({ role }) => role === "user").map(({ text }) => text)).toEqual([
    "Read the notes.",
    "And now?",
  ]);
  expect(entries.at(-1)).toMatchObject({
    reasoning: "the ".repeat(1200),
    calls: [{ args: { text: "Nothing more." } }],
  });
  expect(texts(entries)).toContain(OUTCOME_UNKNOWN);
  expect(await readSidecars(join(fixture, "session"), expect.unreachable)).toMatchObject([
    { type: "explorer", toolsUsed: ["read"], steps: 2, result: "It lists numbers.", error: null },
  ]);
});
