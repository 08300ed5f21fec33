import { appendFileSync, chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { StandingGrants } from "../../src/tools/standing-grants.js";
import { callText } from "../support/call-text.js";
import { scriptEngine } from "../support/script-engine.js";
import { scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { failure } from "../tools/fixture.js";
import { commitAll, contentsOf, git, loopbackServer, reply, shell, write } from "./support.js";

const KEY = "made-up-key-4711";
const printed = (text) => ({ ok: true, output: `${text}\n[exit code 0]` });
let home = "";

beforeEach(() => {
  home = tempFolder({
    ".gitconfig": "[user]\nname = T\nemail = t@example.invalid\n[core]\nexcludesFile = ~/ignored\n",
    ignored: "*.swp\n",
    "diary.txt": "private words\n",
    ".cache/ms-playwright/browser": "installed\n",
  });
  vi.stubEnv("HOME", home);
  for (const name of ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"]) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

function repository(files) {
  const top = tempFolder(files);
  commitAll(top);
  return top;
}

function program(path, script) {
  writeFileSync(path, `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
  return path;
}

/** An agent whose user gives the same answer to each question. `take` plays one turn, with a step for each call. */
async function seat(cwd, { allow = false, ...settings } = {}) {
  const [scripts, asked, warnings] = [[], [], []];
  const hooks = {
    ask: async (request) => ({ allow: asked.push(request) > 0 && allow }),
    onSetupEvent: ({ level, message }) => level === "warning" && warnings.push(message),
  };
  const options = { cwd, yes: false, actionRule: "always-free", hooks, ...settings };
  const { run, agent } = await scriptedAgent(scriptEngine(), scripts, options);
  const turn = (...steps) => {
    scripts.push(
      ...steps.map((step) => (step.includes?.("<tool_call>") === false ? shell(step) : step)),
      reply("Done."),
    );
    return run();
  };
  const take = async (...steps) => (await turn(...steps)).of("tool_result");
  return { agent, turn, take, asked, warnings, subjects: () => asked.map(({ subject }) => subject) };
}

test("lines that look run unasked, with the user's git settings and no snapshot", async () => {
  const cwd = repository({ "a.txt": "one\n", ".npmrc": "save-exact=true\n" });
  appendFileSync(join(cwd, "a.txt"), "two\n");
  writeFileSync(join(cwd, "a.swp"), "");
  const state = tempFolder();
  const { take, asked } = await seat(cwd, { home: state });
  const before = contentsOf(cwd);
  expect(await take("ls *.txt", "git status --short", "git diff | grep '^+t'", "grep -r absent .")).toMatchObject([
    printed("a.txt"),
    printed(" M a.txt"),
    printed("+two"),
    { output: "(no output)\n[exit code 1]" },
  ]);
  expect([asked, contentsOf(cwd)]).toEqual([[], before]);
  expect(
    Object.keys(contentsOf(state)).filter((name) => name.startsWith("checkpoints") && !name.endsWith("/swept")),
  ).toEqual([]);
});

test("a line that names what read would ask about asks, a denial holds, and the rest is hidden", async () => {
  const cwd = repository({ "api/.env": "A=old-value-in-history\n", "a.txt": "a\n" });
  writeFileSync(join(cwd, "api/.env"), `A=${KEY}\n`);
  git(cwd, "commit", "-am", "Second");
  symlinkSync(home, join(cwd, "api/out"));
  const { take, subjects } = await seat(cwd, { permissions: { rules: [{ action: "deny", command: "wc *" }] } });
  const asking = [
    "cat api/.env",
    "cd api && cat .env",
    "cat ~/diary.txt",
    "ls ../*",
    "ls api/out/",
    "git show HEAD~:api/.env",
  ];
  const results = await take(
    ...asking,
    "wc a.txt",
    "grep -R . api; cat api/.e* api/o*/d*",
    "git log -p; git grep A HEAD~",
  );
  expect(subjects()).toEqual(asking);
  expect(results.at(-3)).toMatchObject(failure("denies"));
  expect(results.at(-1).output).toContain("Binary files a/api/.env and b/api/.env differ");
  expect(JSON.stringify(results)).not.toMatch(/old-value|private words|\[secret/);
});

test("what git's config starts can't write, read outside or connect, even to the sandbox's hosts", async () => {
  const server = await loopbackServer();
  const cwd = repository({ "a.txt": "one\n", ".gitattributes": "*.txt filter=f diff=d\n" });
  const tries = `{ echo filtering; touch made ${home}/made; cat ${home}/diary.txt; curl -s http://${server.host}/; } >&2; cat`;
  git(cwd, "config", "filter.f.clean", program(join(cwd, ".git/filter"), tries));
  for (const key of ["core.fsmonitor", "diff.external", "diff.d.textconv", "core.pager"])
    git(cwd, "config", key, program(join(cwd, ".git/other"), "echo started >&2"));
  writeFileSync(join(cwd, "a.txt"), "two\n");
  const { take, asked } = await seat(cwd, { sandbox: { hosts: [server.host] } });
  const [{ output }] = await take("git status; git diff; git blame a.txt");
  expect(output).toMatch(/filtering.*\+two/s);
  expect(output).not.toMatch(/started|private words/);
  expect([asked, server.connections, existsSync(join(cwd, "made")), existsSync(join(home, "made"))]).toEqual([
    [],
    0,
    false,
    false,
  ]);
});

test("from a subfolder and in a worktree git tells the truth, and shows no text from outside the workspace", async () => {
  const main = repository({ "web/a.txt": "a\n", "api/b.txt": "b\n", "api/c.txt": "c\n", ".npmrc": "a=b\n" });
  const top = join(tempFolder(), "linked");
  git(main, "worktree", "add", top);
  for (const name of ["web/a.txt", "api/b.txt"]) appendFileSync(join(top, name), `more of ${name}\n`);
  const { take, subjects } = await seat(join(top, "web"));
  const [status, diff] = await take("git status -s", "git diff", "git show HEAD:api/b.txt", "git diff --no-relative");
  expect(status).toMatchObject(printed(" M ../api/b.txt\n M a.txt"));
  expect(diff.output).toMatch(/\+more of web.*only this folder/s);
  expect(diff.output).not.toContain("api");
  expect(subjects()).toEqual(["git show HEAD:api/b.txt", "git diff --no-relative"]);

  const pointer = await seat(tempFolder({ ".git": `gitdir: ${main}/.git\n` }));
  await pointer.take("git log -p");
  expect(pointer.subjects()).toEqual(["git log -p"]);
});

test("plan mode and the explorer look unasked, and can run nothing else", async () => {
  const cwd = repository({ "a.txt": "a\n" });
  const { agent, take, turn, asked } = await seat(cwd, { allow: true });
  const steps = ["git log --format=%s", "touch made"];
  const expected = [printed("First"), failure("may only look")];
  agent.plan = true;
  expect(await take(...steps)).toMatchObject(expected);
  agent.plan = false;
  const { of } = await turn(callText("delegate", { goal: "Look.", type: "explorer" }), ...steps, reply("Seen."));
  const events = of("subagent_event").map(({ event }) => event);
  expect(events.filter(({ type }) => type === "tool_result")).toMatchObject(expected);
  expect([asked, existsSync(join(cwd, "made"))]).toEqual([[], false]);
});

test("a check asks even if it only looks, since it will run again outside the sandbox", async () => {
  const { take, subjects } = await seat(repository({ "a.txt": "a\n" }));
  await take(callText("check", { command: "git status" }));
  expect(subjects()).toEqual(["git status"]);
});

test("with no sandbox a line asks, the user is told once what to install, and the mode stays", async () => {
  const cwd = tempFolder({ "a.txt": "a\n" });
  const bin = tempFolder();
  symlinkSync("/bin/ls", join(bin, "ls"));
  vi.stubEnv("PATH", bin);
  const { agent, take, subjects, warnings } = await seat(cwd, { allow: true });
  expect(await take("ls", "ls a.txt")).toMatchObject([printed("a.txt"), printed("a.txt")]);
  expect(subjects()).toEqual(["ls", "ls a.txt"]);
  expect(warnings).toEqual([expect.stringContaining("install bubblewrap socat")]);
  await expect(agent.setMode("sandbox")).rejects.toThrow("can't start");
  expect(agent.mode).toBe("ask");
});

test("each mode grants what it says, and a check that the sandbox granted stays in it", async () => {
  const [cwd, outside] = [tempFolder(), tempFolder()];
  const { agent, take, asked } = await seat(cwd);
  await agent.setMode("accept-edits");
  const oks = async (...steps) => (await take(...steps)).map(({ ok }) => ok);
  expect(await oks(write("a", "a"), write("AGENTS.md", "a"), "touch b")).toEqual([true, false, false]);
  await agent.setMode("sandbox");
  expect(await oks(write("c", "c"), "touch d")).toEqual([true, true]);
  expect(asked).toHaveLength(2);
  const leave = () => {
    agent.setMode("accept-edits");
    return write("e", "e");
  };
  await take(callText("check", { command: `touch ${outside}/out 2>/dev/null; test -e e` }), leave);
  expect([Object.keys(contentsOf(cwd)).sort(), contentsOf(outside)]).toEqual([["a", "c", "d", "e"], {}]);
  await agent.setMode("ask");
  expect(await oks(write("f", "f"), "touch g")).toEqual([false, false]);
});

test.each([".", "web"])("from %s a commit takes one approval, and its hooks stay in the sandbox", async (folder) => {
  const top = repository({ "web/a.txt": "a\n", ".npmrc": "a=b\n", "web/.env": "A=1\n" });
  const cwd = join(top, folder);
  const hook = `echo hook ran; touch ${home}/made; for f in config hooks/post-commit commondir; do echo ../x >> .git/$f; done 2>/dev/null; true`;
  program(join(top, ".git/hooks/post-commit"), hook);
  writeFileSync(join(top, "web/.env"), `A=${KEY}\n`);
  writeFileSync(join(top, "web/new.txt"), "new\n");
  const config = readFileSync(join(top, ".git/config"), "utf8");
  const { take, asked } = await seat(cwd, { sandbox: true, allow: true });
  const commit = `git commit -m "$(cat <<'EOF'\nAdd a file\nEOF\n)"`;
  const [staged, committed] = await take("git add -A && git status -s | wc -l", commit);
  expect([staged, committed.output]).toMatchObject([printed("1"), expect.stringContaining("hook ran")]);
  expect(asked).toEqual([{ tool: "shell", subject: commit, reason: expect.stringContaining("hooks") }]);
  expect(git(top, "show", "--format=%s", "--name-only")).toBe("Add a file\n\nweb/new.txt\n");
  expect(git(top, "status", "-s")).toBe(" M web/.env\n");
  expect(readFileSync(join(top, ".git/config"), "utf8")).toBe(config);
  expect(readFileSync(join(top, ".git/hooks/post-commit"), "utf8")).toBe(`#!/bin/sh\n${hook}\n`);
  expect([existsSync(join(home, "made")), existsSync(join(top, ".git/commondir"))]).toEqual([false, false]);
});

test("a commit in a worktree is clean, and one that is refused, unattended or stopped by a hook is not made", async () => {
  const main = repository({ "a.txt": "a\n" });
  const cwd = join(tempFolder(), "linked");
  git(main, "worktree", "add", cwd);
  writeFileSync(join(cwd, "b.txt"), "b\n");
  const line = "git add -A && git commit -m Second";
  for (const settings of [{ allow: false }, { yes: true, hooks: {} }]) {
    expect(await (await seat(cwd, { sandbox: true, ...settings })).take(line)).toMatchObject([{ ok: false }]);
    expect(git(cwd, "status", "-s")).toBe("?? b.txt\n");
  }
  const { take, asked } = await seat(cwd, { sandbox: true, allow: true });
  program(join(main, ".git/hooks/pre-commit"), `test -e ready || touch ${home}/made`);
  expect([await take(line), asked.length]).toMatchObject([[failure("can't write")], 1]);
  expect((await take("touch ready", line))[1]).toMatchObject({
    ok: true,
    output: expect.not.stringContaining("sandbox"),
  });
  expect(git(cwd, "log", "--format=%s")).toBe("Second\nFirst\n");
});

test("a program that follows XDG gets a cache of its own, and still finds what was installed", async () => {
  const { take } = await seat(tempFolder(), { sandbox: true });
  const before = contentsOf(home);
  const line = 'mkdir "$XDG_CACHE_HOME/uv" "$XDG_STATE_HOME" && cd "$XDG_CACHE_HOME" && cat ms-playwright/browser';
  expect(await take(line)).toMatchObject([{ ok: true, output: expect.stringMatching(/^installed/) }]);
  expect(contentsOf(home)).toEqual(before);
});

test("from a subfolder, one always can cover the repository's other files, and never their secrets", async () => {
  const top = repository({ "web/a": "", "api/b.txt": "b\n", "api/.env": "", "api/x.tfvars": `password = "${KEY}"\n` });
  const { take, asked } = await seat(join(top, "web"), { allow: true });
  const read = (path) => callText("read", { path });
  const search = callText("search", { pattern: "password", path: ".." });
  const [, found] = await take(
    read("../api/b.txt"),
    search,
    read("../api/.env"),
    read(join(home, "diary.txt")),
    write("../api/c", ""),
  );
  expect(found.output).toContain("password = ");
  expect(found.output).not.toContain(KEY);
  const grants = new StandingGrants();
  grants.add(asked[0]);
  expect(await Promise.all(asked.map((request) => grants.covers(request)))).toEqual([true, true, false, false, false]);
});

test("from a subfolder, the sandbox hides another package's secrets, and a commit leaves them as they are", async () => {
  const top = repository({ "web/a": "", "api/deep/.env": `TOKEN=${KEY}\n`, "api/b": "TOKEN=plain\n" });
  const { take } = await seat(join(top, "web"), { sandbox: true, allow: true });
  const [found, committed] = await take("grep -rs TOKEN= .. | cat", "echo a > a && git commit -qam Second");
  expect([found, committed.ok]).toMatchObject([printed("../api/b:TOKEN=plain"), true]);
  expect(git(top, "show", "--format=", "--name-only")).toBe("web/a\n");
});

test("a document that instructions import is protected as they are, and a manifest is not", async () => {
  const files = {
    "CLAUDE.md": "@docs/rules.md @package.json",
    "docs/rules.md": "a",
    "package.json": "1",
    "api/AGENTS.md": "@more.md",
    "api/more.md": "a",
  };
  const cwd = repository(files);
  const { take, asked } = await seat(cwd, { sandbox: true, yes: true });
  const edit = (path, old) => callText("edit", { path, old, new: "2" });
  await take(edit("docs/rules.md", "a"), edit("api/more.md", "a"), "echo b > docs/rules.md", edit("package.json", "1"));
  expect(asked.map(({ reason }) => reason)).toEqual(Array(3).fill(expect.stringContaining("protected")));
  expect(contentsOf(cwd)).toMatchObject({ ...files, "package.json": "2" });
});
