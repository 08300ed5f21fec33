import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import { quoted } from "../../workspace/process/quote.js";
import { layOut } from "./lay-out.js";
import { type BenchTask, environmentOf, itemsOf, JUDGED, type Trial, writeOut } from "./task.js";
import { commandLine } from "./test-command.js";

/** Leaves a task in a folder of its own under `parent`, for a person or another program to try. Returns that folder. */
export async function prepareTask(task: BenchTask, parent: string, signal: AbortSignal): Promise<string> {
  const { name, trial, prompt } = task;
  if (!trial) throw new UsageError(`The task ${name} is a folder already: copy it from ${task.folder}.`);
  const folder = resolve(parent, name);
  if (existsSync(folder)) throw new UsageError(`${folder} exists: delete it, or give --prepare another folder.`);
  const workspace = join(folder, "workspace");
  const script = (file: string, ...lines: string[]): Promise<void> => {
    const path = trial.install ? [`export PATH=${quoted(join(environmentOf(workspace), "bin"))}:"$PATH"`] : [];
    const start = ["#!/bin/sh", "set -e", `cd ${quoted(workspace)}`, ...path, "export PYTHONDONTWRITEBYTECODE=1"];
    return writeFile(join(folder, file), `${[...start, ...lines].join("\n")}\n`, { mode: 0o755 });
  };
  try {
    await layOut(task, workspace, signal);
    await writeOut(task, "judge/", join(folder, "judge"));
    const mustPass = trial.mustPass && { "must-pass.json": `${JSON.stringify(trial.mustPass)}\n` };
    await writeOut({ items: itemsOf("", { "prompt.md": `${prompt}\n`, ...mustPass }) }, "", folder);
    const test = trial.test ?? trial.olderTests;
    if (test) await script("test.sh", commandLine(test));
    await script("judge.sh", "cp -PRf ../judge/. .", `${commandLine(trial.judge)} | ${verdictFilter(trial)}`);
    return folder;
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

/** A command that reads what the judge prints, and fails unless that means solved. */
function verdictFilter({ mustPass }: Trial): string {
  if (!mustPass) return `grep -F ${quoted(JUDGED)}`;
  const passed = `json.loads(sys.stdin.read().rpartition("${JUDGED}")[2] or "[]")`;
  const code = `import json, sys; left = set(json.load(open("../must-pass.json"))) - set(${passed}); sys.exit(f"{len(left)} did not pass, such as {min(left)}" if left else 0)`;
  return `python -I -c ${quoted(code)}`;
}
