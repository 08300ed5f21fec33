/**
 * Usage: npx tsx scripts/template-report.ts [FILE.jinja...]. With no files, it takes llama.cpp's templates.
 * Fails if a template is taken for a profile that renders it wrongly.
 */

import { readFileSync } from "node:fs";
import { profileId } from "../src/profiles/profile.js";
import { reportOnTemplates, VERDICTS } from "../test/support/template-report.js";

const files = process.argv.slice(2);
const report = files.length > 0 ? reportOnTemplates(files, (file) => readFileSync(file, "utf8")) : reportOnTemplates();
for (const verdict of VERDICTS) {
  const rows = report.filter((row) => row.verdict === verdict);
  console.log(`${verdict}: ${rows.length} of ${report.length}`);
  for (const { name, profile, difference } of rows) {
    console.log(`  ${[name, profile && profileId(profile), difference].filter(Boolean).join("  ")}`);
  }
}
process.exitCode = report.some(({ verdict }) => verdict === "wrong in silence") ? 1 : 0;
