import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Approval, ApprovalRequest } from "../../src/tools/toolbox.js";
import { call, type Files, Fixture, failure } from "./fixture.js";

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
    { tool: "edit", subject: box.path("a"), change: "-x\n-y\n+<\n", reason: "It changes files.", scope: "tool" },
    { tool: "shell", subject: "cp a b", reason: "It can change anything.", scope: "command" },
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
