// Counts the valid instances of a schema set that curb's grammars forbid, as llama.cpp judges them.
// Usage: npx tsx bench/schema-suite.ts FOLDER, for a folder of files in the JSON Schema Test Suite's format.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import glob from "fast-glob";
import { argumentJudge, asArgument, DIALECTS, opened } from "../test/support/schema-judge.js";

const [folder] = process.argv.slice(2);
const files = folder ? glob.sync("**/*.json", { cwd: folder, absolute: true }).sort() : [];
if (files.length === 0) throw new Error("Name a folder of JSON files, each a list of { schema, tests }.");

const groups = files.flatMap((file) => {
  const listed = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  if (!Array.isArray(listed)) throw new Error(`${file} is not a JSON list of { schema, tests }.`);
  return listed.map((group) => ({ ...group, file: relative(folder, file) }));
});

const rows = [];
for (const [dialect, profile] of DIALECTS) {
  const row = { dialect, valid: 0, forbidden: 0, closedByChoice: 0, invalid: 0, invalidForbidden: 0 };
  for (const { file, description, schema, tests } of groups) {
    const admits = await argumentJudge(profile, asArgument(schema));
    for (const { data: v, valid, description: instance } of tests) {
      row[valid ? "valid" : "invalid"]++;
      if (admits({ v })) continue;
      if (!valid) row.invalidForbidden++;
      else if ((await argumentJudge(profile, asArgument(opened(schema))))({ v })) row.closedByChoice++;
      else {
        row.forbidden++;
        console.log(`${dialect}: ${file}: ${description}: ${instance}`);
      }
    }
  }
  rows.push({ ...row, percentForbidden: ((100 * row.forbidden) / row.valid).toFixed(2) });
}
console.table(rows);
