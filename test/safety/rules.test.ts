import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { prefixOf, ruleOnCommand } from "../../src/tools/permission-rules.js";
import { tempFolder } from "../support/workspace.js";
import { Fixture, failure } from "../tools/fixture.js";

const allow = (command) => ({ action: "allow", command });
const deny = (command) => ({ action: "deny", command });
const RULES = [allow("npm test *"), allow("git *"), allow("ls"), deny("git push *"), deny("rm *")];

test.each([
  ["npm test", "allow"],
  ["npm  'test' -- --grep \"a; b\" src/*.ts", "allow"],
  ["npm test && git status | git diff &\nls\n", "allow"],
  ["git commit -m 'rm x'", "allow"],
  ["npm testx", undefined],
  ["./npm test", undefined],
  ["ls -l", undefined],
  ["git diff --no-index a .env", undefined],
  ["npm test; touch x", undefined],
  ["npm test $(touch x)", undefined],
  ["npm test `ls`", undefined],
  ["npm test $HOME", undefined],
  ["npm test > x", undefined],
  ["npm test <(ls)", undefined],
  ["NODE_OPTIONS=x npm test", undefined],
  ["PATH=.; npm test", undefined],
  ["npm test\\\nx", "unsure"],
  ["npm\rtest", undefined],
  ["npm test; rm x", "deny"],
  ["git push", "deny"],
  ["git 'pu'sh origin", "deny"],
  ["git >log push", "deny"],
  ["echo $(/bin/rm x)", "deny"],
  ["for f in *; do A=1 \\rm $f; done", "deny"],
  ["ls | xargs -0 rm", "deny"],
  ["sudo bash -ec 'ls; rm x'", "deny"],
  ["git pu{sh,}", "unsure"],
  ["$PROGRAM x", "unsure"],
  ['eval "$line"', "unsure"],
  ["ls 'unclosed", "unsure"],
  ["r\\\nm x", "unsure"],
])("%j: %s", async (line, type) => {
  expect((await ruleOnCommand(line, RULES))?.type).toBe(type);
});

test.each([
  ["npm test -- a.test.ts", "npm test *"],
  ["npm run lint --fix", "npm run lint *"],
  ["python -m pytest -x", "python -m pytest *"],
  ["pytest", "pytest *"],
  ["python -c 'print(1)'", undefined],
  ["git -C sub status", undefined],
  ["sudo make", undefined],
  ["npm test; ls", undefined],
  ["npm test > log", undefined],
])("always for %j offers %j", async (line, prefix) => {
  expect(await prefixOf(line)).toBe(prefix);
});

test("a denial beats yes and allow, and is not put to the user", async () => {
  const rules = [deny("touch *"), { action: "deny", edit: "vendor/**" }];
  const box = new Fixture({ "vendor/a": "" }, { permissions: { yes: true, allow: ["touch x"], rules } });
  symlinkSync("vendor", box.path("link"));
  expect(await box.run("shell", { command: "touch x" })).toMatchObject(failure('rule "touch *" denies'));
  expect(await box.run("shell", { command: "t=touch; $t x" })).toMatchObject(failure(/may run.*nobody can be asked/));
  for (const path of ["vendor/b", "link/b", "VENDOR/b", "src/../vendor/b"]) {
    expect(await box.run("write", { path, content: "" })).toMatchObject(failure("denies"));
  }
  expect((await box.run("shell", { command: "cat vendor/a > vendor2" })).ok).toBe(true);
  expect(readdirSync(box.root).sort()).toEqual(["link", "vendor", "vendor2"]);
});

test("a rule allows edits under its folder, and nothing that always asks", async () => {
  const rules = [{ action: "allow", edit: "src/" }, { action: "allow", edit: "../away" }, allow("echo *")];
  const box = new Fixture({ "src/a": "", "other/a": "" }, { permissions: { yes: false, allow: [], rules } });
  symlinkSync("../other", box.path("src/link"));
  expect((await box.run("write", { path: "src/new/b", content: "" })).ok).toBe(true);
  expect((await box.run("shell", { command: "echo hi" })).ok).toBe(true);
  for (const path of ["src2/b", "src/link/b", "src/AGENTS.md", "src/.env", "../away/b"]) {
    expect(await box.run("write", { path, content: "" }), path).toMatchObject(failure("Refused"));
  }
});

test("no line that a rule admits runs, in real bash, a command that the rule doesn't name", async () => {
  const rules = [allow("good run *"), allow("fine"), deny("good run off *")];
  const cwd = tempFolder({ bad: "", off: "", run: "" });
  const standIn = '#!/bin/sh\nprintf "%s\\0" "$0 $#:$1:$2" >> "$LOG"\n';
  const bin = tempFolder({ good: standIn, fine: standIn, bad: standIn });
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  const logs = tempFolder();

  const odd = fc.constantFrom(
    ..."; & && || | |& ( ) { } ` $( $ ${ $(( )) <( >( < > >> << <<< # ! = A=1 A * ? [ ] , ' \" \\ $' $\" \\' \\\" '' off bad".split(
      " ",
    ),
    ...[
      " ",
      "\t",
      "\n",
      "\r",
      "\v",
      "\f",
      "\\\n",
      "\\ ",
      "\u00a0",
      "\u2028",
      "é",
      " bad",
      "\nbad",
      ";bad",
      "{off,}",
      "o?f",
    ],
  );
  const text = fc.array(odd, { maxLength: 4 }).map((parts) => parts.join(""));
  const word = fc.oneof(
    text,
    text.map((t) => `'${t}'`),
    text.map((t) => `"${t}"`),
    fc.constant("x"),
  );
  const command = fc.oneof(
    fc.array(word, { maxLength: 3 }).map((words) => ["good run", ...words].join(" ")),
    fc.constant("fine"),
  );
  const line = fc
    .tuple(
      fc.array(command, { minLength: 1, maxLength: 2 }),
      fc.constantFrom("; ", " && ", "|", "\n", " & "),
      fc.option(odd, { freq: 2 }),
      fc.nat(),
    )
    .map(([commands, joint, extra, at]) => {
      const whole = commands.join(joint);
      return whole.slice(0, at % (whole.length + 1)) + (extra ?? "") + whole.slice(at % (whole.length + 1));
    });

  let admitted = 0;
  const property = fc.asyncProperty(line, async (line) => {
    if ((await ruleOnCommand(line, rules))?.type !== "allow") return;
    const LOG = join(logs, String(admitted++));
    // Waits for what the line leaves in the background, which holds the pipe.
    const { stderr } = spawnSync("/bin/bash", ["--norc", "-c", "--", line], {
      cwd,
      env: { PATH: bin, LOG },
      encoding: "utf8",
    });
    const ran = existsSync(LOG) ? readFileSync(LOG, "utf8").replaceAll(`${bin}/`, "").split("\0").slice(0, -1) : [];
    expect(stderr).toBe("");
    expect(ran).not.toEqual([]);
    expect(ran.filter((entry) => !/^(?:fine 0::|good \d+:run:(?!off$).*)$/s.test(entry))).toEqual([]);
    expect(readdirSync(cwd)).toEqual(["bad", "off", "run"]);
  });
  await fc.assert(property, { seed: 14, numRuns: Number(process.env.RULE_RUNS ?? 500) });
  expect(admitted).toBeGreaterThan(60);
});
