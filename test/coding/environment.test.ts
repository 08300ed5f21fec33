import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryStatus } from "../../src/workspace/repository.js";
import { callText as call } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { coding } from "./support.js";

function repository(files = { "a.txt": "a", "b.txt": "b", "web/c.txt": "c" }) {
  const root = tempFolder(files);
  const identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: root, stdio: "pipe" });
  git("init", "-b", "trunk");
  git("add", ".");
  git("commit", "-m", "Start");
  return { root, git };
}

const notices = ({ agent }) => agent.transcript.entries.flatMap(({ role, text }) => (role === "notice" ? text : []));

/** File times are coarse, so all that has happened so far is moved into the past. */
function age(...folders) {
  const paths = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  for (const path of [...folders, ...paths]) utimesSync(path, 1e9, statSync(path).mtimeMs / 1000 - 60);
}

test("the first message says where the model is, and the system prompt is the same everywhere", async () => {
  const { root, git } = repository();
  const clean = await coding("light", ["Hi."], { cwd: root });
  await clean.run();
  git("switch", "-c", "topic");
  writeFileSync(join(root, "new.txt"), "");
  const dirty = await coding("light", ["Hi.", "Hi."], { cwd: join(root, "web") });
  await dirty.run();
  await dirty.run();
  expect(clean.prompt(0)).toMatch(/Date: \d{4}-\d\d-\d\d\nSystem: \w+\n.*\nGit: on branch trunk, clean\n/);
  const where = `directory: ${root}/web\nRepository's root: .. (but paths and commands start in the current directory)\nGit: on branch topic, with uncommitted changes\n`;
  expect(dirty.prompt(1).split(where)).toHaveLength(2);
  expect(dirty.agent.transcript.preamble).toEqual(clean.agent.transcript.preamble);
});

test("a guided model is spared that", async () => {
  const { run, agent } = await coding("guided", ["answer", "Hi."], { cwd: repository().root });
  await run();
  expect(agent.transcript.entries[0].preface).toMatch(/^Files in the current directory/);
});

test("looking at a repository runs nothing that its config names", async () => {
  const { root, git } = repository({ "a.txt": "a", ".gitattributes": "* filter=x.y" });
  for (const key of ["core.fsmonitor", "filter.x.y.clean", "filter.x.y.process"]) git("config", key, "touch ran");
  git("config", "filter.x.y.required", "true");
  writeFileSync(join(root, "a.txt"), "b");
  utimesSync(join(root, "a.txt"), 1, 1);
  expect(await repositoryStatus(root)).toMatchObject({ branch: "trunk", changed: [join(root, "a.txt")] });
  expect(existsSync(join(root, "ran"))).toBe(false);
});

async function resumedAfter(cwd, change) {
  const steps = [call("read", { path: "a.txt" }), call("write", { path: "own.txt", content: "x" }), "Done."];
  const first = await coding("light", steps, { cwd });
  await first.run();
  await first.agent.dispose();
  age(cwd, first.home);
  change();
  const resumed = await coding("light", ["Yes.", "Yes."], { cwd, home: first.home, resume: first.agent.sessionId });
  await resumed.run("Go on.");
  await resumed.run("And on.");
  expect(resumed.prompt(0).startsWith(first.prompt(-1))).toBe(true);
  return notices(resumed);
}

test("a resumed session hears once of another branch and of changed files", async () => {
  const { root, git } = repository();
  const told = await resumedAfter(root, () => {
    git("switch", "-c", "topic");
    writeFileSync(join(root, "a.txt"), "changed");
    rmSync(join(root, "b.txt"));
  });
  expect(told).toEqual([expect.stringMatching(/on branch topic.*changed: a\.txt, b\.txt\. /)]);
});

test("without git it hears of the files that it had read", async () => {
  const cwd = tempFolder({ "a.txt": "a" });
  const told = await resumedAfter(cwd, () => writeFileSync(join(cwd, "a.txt"), "changed"));
  expect(told).toEqual([expect.stringContaining("changed: a.txt. ")]);
});

test("it hears nothing of its own work", async () => {
  expect(await resumedAfter(repository().root, () => {})).toEqual([]);
});
