import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Approval, ApprovalRequest } from "../../src/tools/permissions.js";
import { callText } from "../support/call-text.js";
import { scriptEngine } from "../support/script-engine.js";
import { scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { call, type Files, Fixture, failure } from "../tools/fixture.js";
import { reply, write } from "./support.js";

function asking(files: Files, answer: () => Approval): { box: Fixture; requests: ApprovalRequest[] } {
  const requests: ApprovalRequest[] = [];
  const ask = async (request: ApprovalRequest): Promise<Approval> => {
    requests.push(request);
    return answer();
  };
  return { box: new Fixture(files, { permissions: { yes: false, allow: [], ask } }), requests };
}

function withLinksOut(): Fixture {
  const box = new Fixture({ "../away/secret": "hidden", "../workspace2/secret": "hidden", a: "" });
  symlinkSync("../away", box.path("folder"));
  symlinkSync("../away/secret", box.path("file"));
  symlinkSync("../away/new/file", box.path("dangling"));
  return box;
}

test("with nobody to ask, reads run and changes are refused", async () => {
  const box = new Fixture({ a: "one" }, { permissions: { yes: false, allow: [] } });
  expect((await box.run("read", { path: box.path("a") })).output).toBe("one");
  expect(await box.run("write", { path: "b", content: "" })).toMatchObject(failure("Do not retry"));
  expect(await box.run("edit", { path: "a", old: "one", new: "two" })).toMatchObject(failure("Do not retry"));
  expect(await box.run("shell", { command: "touch c" })).toMatchObject(failure("Do not retry"));
  expect([readdirSync(box.root), box.text("a")]).toEqual([["a"], "one"]);
});

test("allow rules match whole commands", async () => {
  const box = new Fixture({}, { permissions: { yes: false, allow: ["echo hi", ""] } });
  expect((await box.run("shell", { command: "echo hi\n" })).ok).toBe(true);
  for (const command of ["echo hi; touch x", "echo hi > x", "echo hi\ntouch x", "echo hi there"]) {
    expect(await box.run("shell", { command })).toMatchObject(failure("Refused"));
  }
  expect(await box.run("write", { path: "echo hi", content: "" })).toMatchObject(failure("Refused"));
});

test("a request carries the exact command, or the path and the decoded change", async () => {
  const { box, requests } = asking({ a: "x\ny\n" }, () => ({ allow: true }));
  await box.step([
    call("edit", { path: "a", old: "x\ny\n", new: "\\u003c\n", escaped: true }),
    call("shell", { command: "cp a b" }),
  ]);
  expect(requests).toEqual([
    {
      tool: "edit",
      subject: box.path("a"),
      change: "-x\n-y\n+<\n",
      reason: "It changes files.",
      scope: "tool",
      edits: true,
    },
    { tool: "shell", subject: "cp a b", reason: "It can change anything.", scope: "command", prefix: "cp a *" },
  ]);
  expect(box.text("b")).toBe("<\n");
});

test("a request to replace a file shows the lines that go", async () => {
  const { box, requests } = asking({ a: "stays\ngoes\n" }, () => ({ allow: true }));
  await box.run("read", { path: "a" });
  await box.step(["a", "b"].map((path) => call("write", { path, content: "stays\ncomes\n" })));
  expect(requests.map(({ change }) => change)).toEqual([" stays\n-goes\n+comes", "+stays\n+comes"]);
});

test("a denial's reason reaches the model", async () => {
  const { box } = asking({}, () => ({ allow: false, reason: "use make" }));
  expect(await box.run("shell", { command: "touch x" })).toMatchObject(failure(/refused.*use make/));
  expect(readdirSync(box.root)).toEqual([]);
});

test("an approval doesn't cover a link that moved meanwhile", async () => {
  const { box } = asking({}, () => {
    rmSync(box.path("link"));
    symlinkSync("../moved", box.path("link"));
    return { allow: true };
  });
  symlinkSync("inside", box.path("link"));
  expect(await box.run("write", { path: "link", content: "" })).toMatchObject(failure("path changed"));
  expect(readdirSync(box.outside)).toEqual(["workspace"]);
});

test.each([
  ["read", { path: "../workspace2/secret" }],
  ["read", { path: "file" }],
  ["search", { pattern: "hidden", path: "folder" }],
  ["glob", { pattern: "../**" }],
  ["glob", { pattern: "folder/*" }],
  ["glob", { pattern: "{a,folder/secret}" }],
  ["glob", { pattern: "{*,../away/*}" }],
  ["write", { path: "dangling", content: "" }],
  ["write", { path: "folder/new/deep/file", content: "" }],
  ["edit", { path: "file", old: "hidden", new: "x" }],
])("yes doesn't reach outside: %s %j", async (tool, args) => {
  const box = withLinksOut();
  expect(await box.run(tool, args)).toMatchObject(failure("outside the workspace"));
  expect(readdirSync(join(box.outside, "away"))).toEqual(["secret"]);
});

test("walks don't follow links out, and loops of links end", async () => {
  const box = withLinksOut();
  expect((await box.run("glob", { pattern: "**/secret" })).output).toMatch(/^No files/);
  expect((await box.run("glob", { pattern: "*/secret" })).output).toMatch(/^No files/);
  expect((await box.run("search", { pattern: "hidden" })).output).toMatch(/^No matches/);
  symlinkSync("absent/../loop", box.path("loop"));
  expect(await box.run("read", { path: "loop" })).toMatchObject(failure("loop of links"));
});

test.each([
  ".git/hooks/pre-commit",
  "sub/.GIT/config",
  ".env",
  "a/b/agents.MD",
  "harness.config.json",
  "alias",
  "notes.md",
  "CLAUDE.md",
  ".husky/pre-commit",
  "certs/server.key",
])("yes doesn't grant a change to %s", async (path) => {
  const box = new Fixture();
  symlinkSync("sub/.env", box.path("alias"));
  symlinkSync("notes.md", box.path("AGENTS.md"));
  expect(await box.run("write", { path, content: "x" })).toMatchObject(failure("is protected"));
  expect(existsSync(box.path(path))).toBe(false);
});

test("protected files can be read, and names that only look alike changed", async () => {
  const box = new Fixture({ "AGENTS.md": "rules" });
  expect((await box.run("read", { path: "AGENTS.md" })).output).toBe("rules");
  for (const path of [".gitignore", "..dots"]) expect((await box.run("write", { path, content: "" })).ok).toBe(true);
});

test("a path outside the workspace is refused with a way back in", async () => {
  const box = new Fixture();
  expect(await box.run("read", { path: "../a" })).toMatchObject(failure("Call again with a relative path"));
});

test.each([
  ["read", { path: ".env.local" }],
  ["read", { path: ".ssh/id_ed25519" }],
  ["read", { path: "innocent.txt" }],
  ["search", { pattern: "made", path: ".env.local" }],
  ["search", { pattern: "made", path: ".ssh" }],
  ["edit", { path: ".env.local", old: "absent", new: "x" }],
])("a secret always asks, and only once at a time: %s %j", async (tool, args) => {
  const files = { ".env.local": "made-up", ".ssh/id_ed25519": "made-up" };
  const requests: ApprovalRequest[] = [];
  const ask = async (request) => ({ allow: requests.push(request) > 1 });
  const box = new Fixture(files, {
    permissions: { yes: true, sandboxed: true, allow: [], rules: [{ action: "allow", edit: "." }], ask },
  });
  symlinkSync(".env.local", box.path("innocent.txt"));
  expect(await box.run(tool, args)).toMatchObject(failure(/^The user refused[^-]*$/));
  expect((await box.run(tool, args)).output).toContain("made-up");
  expect(requests).toMatchObject([{ reason: expect.stringContaining("secrets"), scope: undefined }, {}]);
});

test("a search of a folder leaves secrets out, and examples are no secrets", async () => {
  const box = new Fixture({
    ".env": "KEY=1",
    ".env.example": "KEY=",
    "a/.aws/config": "KEY=2",
    "b/.env/lib.py": "KEY",
  });
  for (const args of [{ pattern: "KEY" }, { pattern: "KEY", glob: ".env*", context: 2 }, { pattern: "the KEY is" }]) {
    const { output } = await box.run("search", args);
    expect(output).not.toMatch(/KEY=\d/);
  }
  expect((await box.run("search", { pattern: "KEY" })).output).toMatch(/\.env\.example.*lib\.py/s);
  expect((await box.run("read", { path: "b/.env" })).output).toContain("lib.py");
});

test("with home as the workspace, yes grants neither start-up files nor curb's state", async () => {
  const cwd = tempFolder({ "dotfiles/zshrc": "", ".curb/history.ndjson": "typed before" });
  vi.stubEnv("HOME", cwd);
  onTestFinished(() => void vi.unstubAllEnvs());
  symlinkSync("dotfiles/zshrc", join(cwd, ".zshrc"));
  const paths = [".bashrc", "dotfiles/zshrc", ".config/fish/config.fish", ".curb/trusted/a", ".curb/AGENTS.md"];
  const looks = callText("read", { path: ".curb/history.ndjson" }) + callText("search", { pattern: "typed" });
  const scripts = [...paths.map((path) => write(path, "x")), looks, write("notes.txt", "x"), reply("Done.")];
  const { run } = await scriptedAgent(scriptEngine(), scripts, { cwd, home: join(cwd, ".curb") });
  expect((await run()).of("tool_result")).toMatchObject([
    ...paths.map(() => failure("is protected")),
    failure("curb's own state"),
    { output: expect.stringMatching(/^No matches/) },
    { ok: true },
  ]);
});
