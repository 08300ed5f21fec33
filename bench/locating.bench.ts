/**
 * Usage: npx tsx bench/locating.bench.ts [BUGS] [SEED] [PACKAGE...]. It needs npm and Python 3, and no model.
 * Puts one wrong operator at a time into released packages, and asks where each failing suite ranks it.
 */

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FailedCheck } from "../src/coding/locate/failing-tests.js";
import { locateFromFailure } from "../src/coding/locate/from-failure.js";
import { isOwnCode, PartedFiles } from "../src/coding/locate/parts.js";
import { rerunFor } from "../src/coding/locate/rerun.js";
import { shellTool } from "../src/tools/shell.js";
import type { TestReport } from "../src/tools/test-reports/report.js";
import type { Tool } from "../src/tools/tool.js";
import { Toolbox } from "../src/tools/toolbox.js";
import type { Place } from "../src/workspace/place.js";
import { Jobs } from "../src/workspace/process/jobs.js";
import { secretFilter } from "../src/workspace/secrets/filter.js";

const PYTEST = "PYTHONPATH=src ../venv/bin/python -m pytest -q -p no:cacheprovider";
const PACKAGES = [
  { release: "apispec==6.8.1", source: /^src\//, check: `${PYTEST} tests` },
  { release: "cachetools==5.5.0", source: /^src\//, check: "PYTHONPATH=src ../venv/bin/python -m unittest" },
  { release: "semver==3.0.2", source: /^src\//, check: `${PYTEST} -o addopts= tests` },
  { release: "sqlparse==0.5.3", source: /^sqlparse\//, check: `${PYTEST} tests` },
  { release: "toolz==1.0.0", source: /^toolz\//, check: `${PYTEST} toolz` },
  { release: "qs@6.13.0", source: /^lib\//, check: "../node_modules/.bin/tape 'test/*.js'" },
  { release: "fast-uri@3.0.3", source: /^(lib\/|index)/, check: "../node_modules/.bin/tape 'test/*.test.js'" },
  { release: "shell-quote@1.8.1", source: /^(parse|quote)/, check: "../node_modules/.bin/tape 'test/*.js'" },
  { release: "jsonpath@1.1.1", source: /^lib\//, check: "../node_modules/.bin/mocha -u tdd test" },
  {
    release: "find-my-way@9.3.0",
    source: /^(lib\/|index)/,
    check: "node --test test/{constraint,path,regex,pretty}*.test.js",
  },
];
const PYTHON_NEEDS = "pytest==8.3.4 marshmallow==3.24.1 pyyaml==6.0.2 openapi-spec-validator==0.7.1";
const NODE_NEEDS = `tape@5 ajv@8 uri-js@4 side-channel@1 es-value-fixtures@1 for-each@0.3 has-override-mistake@1
  has-property-descriptors@1 has-symbols@1 iconv-lite@0.5 mock-property@1 object-inspect@1 safer-buffer@2 mocha@10
  esprima@1.2.2 static-eval@2.0.2 underscore@1.12.1 fast-deep-equal@3 fast-querystring@1 safe-regex2@5 proxyquire@2 rfdc@1`;
const PAIRS = ["== !=", "=== !==", "< >=", "> <=", "+ -", "and or", "&& ||"].map((pair) => pair.split(" "));
const SWAPS = new Map(PAIRS.flatMap(([a = "", b = ""]) => [[a, b] as const, [b, a] as const]));
const CHECK_SECONDS = 30;

const [bugs = "10", seed = "1", ...chosen] = process.argv.slice(2);
// Not under curb's own folder, whose package.json would make the packages' scripts into modules.
const cache = join(tmpdir(), "curb-locating");
const { signal } = new AbortController();
const shell = shellTool(false, new Jobs());

/** Unpacks a release afresh, so that a run that was stopped leaves no bug in it. */
function unpack(release: string): string {
  const name = release.replace(/==|@/, "-");
  const fetch = release.includes("==")
    ? `[ -d venv ] || { python3 -m venv venv && venv/bin/pip -q install ${PYTHON_NEEDS}; }
       [ -f ${name}.tar.gz ] || venv/bin/pip -q download --no-deps --no-binary ${release.split("=")[0]} ${release}`
    : `[ -d node_modules ] || npm install -s --prefix . --ignore-scripts ${NODE_NEEDS.replaceAll("\n", "")}
       [ -f ${name}.tgz ] || npm pack -s ${release}`;
  mkdirSync(cache, { recursive: true });
  const script = `${fetch}\nrm -rf ${name}; mkdir ${name}; tar xzf ${name}.t* -C ${name} --strip 1; git init -q ${name}`;
  execFileSync("bash", ["-ec", script], { cwd: cache });
  return realpathSync(join(cache, name));
}

/** Every operator in a function, in an order that the seed decides. */
async function mutations(source: RegExp, place: Place) {
  const files = new PartedFiles(place);
  const paths = readdirSync(place.workspace, { recursive: true, encoding: "utf8" }).sort();
  const all = [];
  let state = Number(seed);
  for (const path of paths.filter((each) => source.test(each) && /\.(py|js)$/.test(each) && isOwnCode(each))) {
    const text = readFileSync(join(place.workspace, path), "utf8");
    for (const { 0: operator, index } of text.matchAll(/(?<= )\S+(?= )/g)) {
      if (!SWAPS.has(operator)) continue;
      const line = text.slice(0, index).split("\n").length;
      const part = await files.partAt(path, line);
      const broken = text.slice(0, index) + SWAPS.get(operator) + text.slice(index + operator.length);
      state = (state * 48_271) % 2_147_483_647;
      if (part?.isFunction) all.push({ path, name: part.declaration?.qualifiedName, line, text, broken, order: state });
    }
  }
  return all.sort((a, b) => a.order - b.order);
}

async function runCheck(command: string, toolbox: Toolbox): Promise<FailedCheck> {
  let report: TestReport | undefined;
  const onReport = (found: TestReport | undefined): void => {
    report = found;
  };
  const run: Tool["run"] = (args, context) => shell.run(args, { ...context, check: { onReport } });
  const result = await toolbox.runUnasked({ ...shell, run }, { command, timeout: CHECK_SECONDS }, signal);
  return { ...result, command, report, task: "Make the tests pass." };
}

const rows = [];
for (const { release, source, check } of PACKAGES) {
  if (chosen.length > 0 && !chosen.some((name) => release.startsWith(name))) continue;
  const [workspace, secrets] = [unpack(release), secretFilter()];
  const toolbox = new Toolbox({ tools: [shell], workspace, permissions: { yes: false, allow: [] }, warn: () => {} });
  const placeNow = (): Place => ({ workspace, secrets, signal, env: process.env, lastChangeAt: performance.now() });
  const clean = await runCheck(check, toolbox);
  if (!clean.ok) throw new Error(`The tests of ${release} fail with no bug:\n${clean.output}`);
  const row = { release, bugs: 0, first: 0, "top 4": 0, "line in its top 3": 0, seconds: 0 };
  for (const { path, name, line, text, broken } of await mutations(source, placeNow())) {
    if (row.bugs === Number(bugs)) break;
    writeFileSync(join(workspace, path), broken);
    const failure = await runCheck(check, toolbox);
    const started = performance.now();
    const found = failure.ok
      ? undefined
      : await locateFromFailure(failure, rerunFor(check, shell, toolbox, signal), placeNow());
    writeFileSync(join(workspace, path), text);
    if (!found) continue;
    const rank = found.findIndex((each) => each.path === path && each.name === name) + 1;
    const lineRank = (found[rank - 1]?.lines ?? []).findIndex((each) => each.line === line) + 1;
    console.error(`${release} ${path}:${line} ${name}: rank ${rank || "none"}, line ${lineRank || "none"}`);
    row.bugs++;
    row.first += Number(rank === 1);
    row["top 4"] += Number(rank >= 1 && rank <= 4);
    row["line in its top 3"] += Number(lineRank >= 1 && lineRank <= 3);
    row.seconds += (performance.now() - started) / 1000;
  }
  rows.push({ ...row, seconds: Number((row.seconds / row.bugs).toFixed(1)) });
}
console.table(rows);
