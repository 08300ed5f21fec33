// Counts how many failing and passing tests ran each line. A large suite's records are too many to send out whole.
//
// Each recorded process appends JSON lines to a file of its own in the folder:
//   { "test": id, "lines": { path: [line, ...] } }
//   { "test": id, "outcome": "passed" | "failed" | "skipped" | "unfinished" }
// The id is "" for what runs outside any test.
//
// Usage: count-coverage.mjs FOLDER OUTCOME...
// The failing tests are those of the first outcome that any test has, where "outside" stands for the id "".
// It prints a JSON line for each file that they ran: [path, failing tests, [line, failing, passing], ...].
import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [folder, ...outcomes] = process.argv.slice(2);
/** By path and line. A line is one row for all the tests that ran it. */
const files = new Map();
const tests = new Map([["", { outcome: "outside", rows: new Set() }]]);

for (const name of readdirSync(folder)) {
  for await (const text of createInterface({ input: createReadStream(join(folder, name)) })) note(parsed(text));
}
const having = (outcome) => [...tests.values()].filter((test) => test.outcome === outcome && test.rows.size > 0);
const failing = outcomes.map(having).find(({ length }) => length > 0) ?? [];
for (const { rows } of failing) for (const row of rows) row[1]++;
for (const { rows } of having("passed")) for (const row of rows) row[2]++;
for (const [path, rows] of files) {
  const ran = [...rows.values()].filter(([, failed]) => failed > 0);
  if (ran.length > 0) console.log(JSON.stringify([path, failing.length, ...ran]));
}

function note({ test: id = "", outcome, lines = {} }) {
  const test = tests.get(id) ?? tests.set(id, { rows: new Set() }).get(id);
  test.outcome = outcome ?? test.outcome;
  for (const [path, numbers] of Object.entries(lines)) {
    const rows = files.get(path) ?? files.set(path, new Map()).get(path);
    for (const line of numbers) test.rows.add(rows.get(line) ?? rows.set(line, [line, 0, 0]).get(line));
  }
}

/** A process that is killed may leave half a record. */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}
