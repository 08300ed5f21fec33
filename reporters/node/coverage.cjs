// Records which of the workspace's lines each test runs, from V8's own counters. ../count-coverage.mjs describes the records.
const { appendFileSync, readFileSync, realpathSync } = require("node:fs");
const { Session } = require("node:inspector");
const { SourceMap } = require("node:module");
const { isAbsolute, join, relative } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { threadId } = require("node:worker_threads");

const { CURB_COVERAGE: folder, CURB_COVERAGE_ROOT: root } = process.env;
const worker = `${process.pid}-${threadId}`;
const session = new Session();
/** Each script's words, by V8's id for it. Empty for a script that is not the workspace's. */
const scripts = new Map();
/** All that a test starts is a part of that test, even another runner. */
const outerTest = process.env.CURB_COVERAGE_TEST ?? "";
let [count, current] = [0, outerTest];

/** Whether this process has tests of its own to watch. The one of `node --test` that only starts others has no inspector. */
exports.start = () => {
  try {
    session.connect();
  } catch {
    return false;
  }
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  // A test that is still open when the process fails has crashed it.
  process.on("exit", (code) => (code !== 0 && current !== outerTest ? exports.end(current, false) : flush()));
  return outerTest === "";
};

exports.begin = () => {
  flush();
  current = `${worker}-${++count}`;
  process.env.CURB_COVERAGE_TEST = current;
  return current;
};

/** A runner may start the next test before it reports this one. */
exports.end = (test, passed) => {
  if (test === current) {
    flush();
    current = "";
    delete process.env.CURB_COVERAGE_TEST;
  }
  write({ test, outcome: passed ? "passed" : "failed" });
};

/** A session with its own thread answers before `post` returns. */
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (_error, result) => {
    answer = result;
  });
  return answer;
}

function write(record) {
  appendFileSync(join(folder, `${worker}.jsonl`), `${JSON.stringify(record)}\n`);
}

/** Taking the counters resets them. */
function flush() {
  const lines = {};
  for (const { scriptId, url, functions } of ask("Profiler.takePreciseCoverage")?.result ?? []) {
    if (!scripts.has(scriptId)) scripts.set(scriptId, wordsOf(scriptId, url));
    const words = scripts.get(scriptId);
    // Inner ranges come later, and overrule the outer. The script's top level would make each signature count as run.
    const hasRun = [];
    for (const { functionName, ranges } of words.length > 0 ? functions : []) {
      if (ranges[0].startOffset === 0 && functionName === "") continue;
      for (const { startOffset, endOffset, count } of ranges) {
        for (let at = firstFrom(words, startOffset); words[at]?.offset < endOffset; at++) hasRun[at] = count > 0;
      }
    }
    hasRun.forEach((ran, at) => {
      const { path, line } = words[at];
      if (!ran) return;
      lines[path] ??= [];
      if (lines[path].at(-1) !== line) lines[path].push(line);
    });
  }
  if (Object.keys(lines).length > 0) write({ test: current, lines });
}

function firstFrom(words, offset) {
  let [low, high] = [0, words.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (words[middle].offset < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Where each word of the script as V8 has it stands in the workspace. Jest, Vitest and tsx compile a file first. */
function wordsOf(scriptId, url) {
  const file = isAbsolute(url) ? pathToFileURL(url).href : url;
  const ownPath = workspacePath(file);
  if (!ownPath) return [];
  ask("Debugger.enable");
  const source = ask("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
  ask("Debugger.disable");
  const { map, paths } = sourceMapOf(source, file) ?? {};
  const words = [];
  let offset = 0;
  for (const [row, text] of source.split("\n").entries()) {
    const isComment = /^\s*(\/\/|\/?\*)/.test(text);
    for (const { index } of isComment ? [] : text.matchAll(/[\w$]+/g)) {
      const entry = map?.findEntry(row, index);
      if (!map) words.push({ offset: offset + index, path: ownPath, line: row + 1 });
      // An entry from an earlier row means that the compiler added this one.
      else if (entry.generatedLine === row && paths.get(entry.originalSource))
        words.push({ offset: offset + index, path: paths.get(entry.originalSource), line: entry.originalLine + 1 });
    }
    offset += text.length + 1;
  }
  return words;
}

/** Undefined where the script names no map, or one that is missing or broken. */
function sourceMapOf(source, file) {
  const [, name] = [...source.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1) ?? [];
  try {
    const isInline = name.startsWith("data:");
    const base = isInline ? file : new URL(name, file);
    const payload = JSON.parse(isInline ? Buffer.from(name.split(",")[1], "base64") : readFileSync(base));
    const paths = new Map(payload.sources.map((each) => [each, workspacePath(new URL(each, base).href)]));
    return { map: new SourceMap(payload), paths };
  } catch {
    return undefined;
  }
}

function workspacePath(url) {
  try {
    const path = relative(root, realpathSync(fileURLToPath(url)));
    return /^\.\.\/|(^|\/)node_modules\//.test(path) ? undefined : path;
  } catch {
    return undefined;
  }
}
