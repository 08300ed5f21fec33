// What users stored with earlier releases. Those releases wrote the fixtures, so they are never made again.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { prepareStart } from "../../src/assembly/resume.js";
import { buildProgram } from "../../src/cli/program.js";
import { loadConfig } from "../../src/config/load.js";
import { digestOf } from "../../src/core/text.js";
import { describeSetup } from "../../src/matrix/plan/setup.js";
import { toCsv } from "../../src/matrix/report/csv.js";
import { summaryRows } from "../../src/matrix/report/table.js";
import { summarizeArms } from "../../src/matrix/stats/summary.js";
import { readResults, resumeResults } from "../../src/matrix/store.js";
import { findTasks } from "../../src/matrix/tasks/find.js";
import { block, bug, coding } from "../coding/support.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, collect, scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";

const fixture = (name, workspace = "") =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8").replaceAll("<workspace>", workspace);

function configured() {
  const cwd = tempFolder({ "harness.config.json": fixture("harness.config.json") });
  const { nameIsSha256Of, content } = JSON.parse(fixture("trust.json", cwd));
  const record = { [`trusted/${digestOf(nameIsSha256Of)}`]: content };
  const warnings = [];
  const load = (homeFiles, sources = {}) =>
    loadConfig({
      overrides: { cwd },
      env: { CURB_HOME: tempFolder(homeFiles) },
      warn: (message) => warnings.push(message),
      ...sources,
    });
  return { cwd, record, warnings, load, expected: JSON.parse(fixture("loaded-config.json", cwd)) };
}

test("a config with every key means what it meant", () => {
  const { cwd, load, expected, warnings } = configured();
  expect(load({}, { configFile: join(cwd, "harness.config.json") })).toMatchObject(expected);
  expect(warnings).toEqual([]);
});

test("trust that was given still covers that config", () => {
  const { cwd, load, record, expected, warnings } = configured();
  expect(load(record)).toMatchObject(expected);
  expect(warnings).toEqual([]);
  expect(load({}, { overrides: { cwd, engine: "local" } }).yes).toBeFalsy();
});

test("every command has its flags still", () => {
  const flagsOf = (command, name) => [
    [name, command.options.flatMap(({ short, long }) => [short, long])],
    ...command.commands.flatMap((each) => flagsOf(each, `${name} ${each.name()}`)),
  ];
  const present = Object.fromEntries(flagsOf(buildProgram(new AbortController().signal), "curb"));
  for (const [name, flags] of Object.entries(JSON.parse(fixture("flags.json")))) {
    expect(present[name], name).toEqual(expect.arrayContaining(flags.split(" ").filter(Boolean)));
  }
});

test.each(["light", "guided"])("an interrupted session goes on from the same prompt under %s", async (scaffold) => {
  const cwd = tempFolder({ "notes.txt": "colour: red\n" });
  const { id, queued, lastPrompt, transcript } = JSON.parse(fixture("session-state.json", cwd));
  const home = tempFolder({ [`sessions/${id}.ndjson`]: fixture("session.ndjson", cwd) });
  writeFileSync(join(cwd, "AGENTS.md"), "Newer instructions.");
  const remembered = await prepareStart({ env: { CURB_HOME: home } }, { resume: id });
  await remembered.resumed.close();
  expect(remembered.config).toMatchObject({ cwd, thinking: 128, context: 32_768 });

  const engine = scriptEngine();
  const steps = [
    callText("edit", { path: "notes.txt", old: "colour: red", new: "colour: green" }),
    callText("reply", { text: "It is green." }),
  ];
  const scripts = [...(scaffold === "guided" ? ["answer"] : []), ...steps.map((step) => `</think>${step}`)];
  const session = await scriptedAgent(engine, scripts, { cwd, home, resume: id, thinking: 128, scaffold });
  expect(session.agent.transcript).toMatchObject(transcript);
  expect(session.agent.queued).toEqual(queued);

  const { reply } = await collect(session.agent.run());
  expect([reply, session.read("notes.txt")]).toEqual(["It is green.", "colour: green\n"]);
  const history = lastPrompt.slice(0, lastPrompt.lastIndexOf("<|im_start|>"));
  expect(engine.spell(session.requests.at(-2).prompt).slice(0, history.length)).toBe(history);
});

test("a session of format 2 that was killed in a search goes on with its check, its intent and its attempt", async () => {
  const cwd = tempFolder({ "calc.js": bug("-"), "test.sh": 'grep -q "a + b" calc.js' });
  const log = fixture("session-2.ndjson", cwd);
  const { id } = JSON.parse(log.split("\n")[0]);
  const home = tempFolder({ [`sessions/${id}.ndjson`]: log });
  const { agent, read } = await coding("guided", [block("+"), "Fixed."], { cwd, home, resume: id });
  const { of, end } = await collect(agent.run());
  expect([of("attempt_started")[0].attempt, end.verdict, read("calc.js")]).toEqual([2, "done", bug("+")]);
});

const BENCH_FOLDERS = [
  ["first", "../matrix/fixtures/version-1", ["1/1", "0/1"]],
  ["second", "fixtures/second-release-bench", ["1/1"]],
].map(([release, path, claims]) => [release, fileURLToPath(new URL(path, import.meta.url)), claims]);

test.each(BENCH_FOLDERS)("the %s release's bench results open whole, and are reported on", (_, folder, claims) => {
  const results = readResults(folder);
  expect(results).toEqual(JSON.parse(readFileSync(join(folder, "results.json"), "utf8")));
  expect(toCsv(results).startsWith(fixture("results-header.csv").trim())).toBe(true);
  const [headings, ...rows] = summaryRows(summarizeArms(results));
  expect(rows.map((row) => row[headings.indexOf("false claims")])).toEqual(claims);
});

test.each(BENCH_FOLDERS)("the %s release's bench results take no cells from this version", (_, folder) => {
  const { arms, seeds, timeoutSeconds } = readResults(folder).setup;
  const setup = describeSetup(arms, findTasks(["ask-port"], "."), seeds, timeoutSeconds);
  expect(() => resumeResults(folder, setup)).toThrow(/results of curb 0\.1\.0.*another --out.*--report-only/);
});
