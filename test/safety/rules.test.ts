import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { validateSettings } from "../../src/config/validate.js";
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
  ["npm test 2>&1", "allow"],
  ["ls && npm test >/dev/null 2>&1 | ls 2> /dev/null", "allow"],
  ["npm test 2>&1 > log", undefined],
  ["npm test >&log", undefined],
  ["npm test >&1x", undefined],
  ["npm test 2>/dev/null.log", undefined],
  ["ls 2>&1 -l", undefined],
  ["npm test <(ls)", undefined],
  ["NODE_OPTIONS=x npm test", undefined],
  ["PATH=.; npm test", undefined],
  ["npm test\\\nx", "unsure"],
  ["npm\rtest", undefined],
  ["npm test; rm x", "deny"],
  ["git push", "deny"],
  ["git 'pu'sh origin", "deny"],
  ["git >log push", "deny"],
  ["ls && ls | git 2>/dev/null push", "deny"],
  ["git <<END push\nEND", "deny"],
  ["bash -eo pipefail -c 'git push'", "deny"],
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

const DENIALS = {
  "git push *": {
    deny: ["git -C dir push", "git -c a=b --no-pager push -f", "git --git-dir=x push", "sudo git --work-tree x push"],
    unsure: ["git --new-option x push", "git -c alias.p=push p", "git -C $DIR status"],
    free: [
      "git commit -m push",
      "git log --grep push",
      "git --no-pager log --grep push",
      "git -C push status",
      "git add *.ts",
      'git -C "$DIR" status',
      "git stash push",
    ],
  },
  "rm -rf *": {
    deny: ["rm -fr x", "rm -r -f x", "rm x -rf", "rm --recursive --force x", "rm -vfR x", "rm -f x -r", "xargs rm -fr"],
    unsure: ["rm --rec --f x", "rm x $FLAGS", "rm -f x$FLAGS", 'rm -f "x$@"', "rm -f *"],
    free: [
      "rm x",
      "rm -f x",
      "rm -r x",
      "rm -- -rf",
      "rm --verbose -f x",
      "ls -rf",
      "rm -f build/*.o",
      'rm -f "out/$name"',
      "rm -f -- $x",
    ],
  },
  "rm -rf /": { deny: ["rm / -fr"], unsure: ["rm -rfv /"], free: ["rm -rf /tmp/x", "rm -fr x"] },
  "git push --force *": {
    deny: ["git push origin main -f", "git -C x push -uf origin"],
    free: ["git push -u origin main", "git push --force-with-lease", "git add --force push"],
  },
  "git push origin main *": { deny: ["git push -u origin main"], free: ["git push -u origin other"] },
  "git commit --no-verify *": {
    deny: ["git commit -m x --no-verify", "git commit -anm x"],
    free: ["git commit -m --no-verify", "git commit -mnew", 'git commit -m "$(cat message)"'],
  },
  "git branch -D *": { unsure: ["git branch --delete --force x", "git branch x -D"], free: ["git branch -a"] },
  "npm publish *": {
    deny: ["npm --tag=next publish"],
    unsure: ["npm -w web publish", "npm --silent publish"],
    free: ["npm run publish", "npm install -D publish", "npm --silent test"],
  },
  "cargo publish *": { unsure: ["cargo +nightly publish"] },
  "tool -a -b *": { deny: ["tool -b -a", "tool -ba x"], unsure: ["tool --all -b", "tool -bar"], free: ["tool -a x"] },
  "curl -X POST *": {
    unsure: ["curl url -X POST", "curl -sXPOST url", "curl --request=POST url"],
    free: ["curl -X GET url", "curl --silent url"],
  },
  "curl -XPOST *": { unsure: ["curl -X POST url"], free: ["curl -X GET url"] },
  "find -delete *": { unsure: ["find . -name x -delete"], free: ["find . -name x"] },
  python: { deny: ["python"], free: ["python -m pytest"] },
};

test.each(Object.entries(DENIALS))("the denial %j holds wherever options stand", async (pattern, expected) => {
  const found = {};
  for (const line of Object.values(expected).flat()) {
    const type = (await ruleOnCommand(line, [deny(pattern)]))?.type ?? "free";
    found[type] = [...(found[type] ?? []), line];
  }
  expect(found).toEqual(expected);
});

test("no order of a denied command's options gets past the rule, whatever the program", async () => {
  const groups = [["-a"], ["-b"], ["--mode", "fast"], ["--other", "x"], ["-q"], ["--level=2"], ["go"]];
  const shuffled = fc.shuffledSubarray(groups, { minLength: groups.length });
  const patterns = fc.constantFrom(
    "tool go -ab *",
    "tool -b --mode fast go *",
    "tool go --level 2 *",
    "tool --mode=fast *",
  );
  const property = fc.asyncProperty(patterns, shuffled, async (pattern, parts) => {
    expect(await ruleOnCommand(`tool ${parts.flat().join(" ")}`, [deny(pattern)])).toMatchObject({ rule: pattern });
  });
  await fc.assert(property, { seed: 19, numRuns: 300 });
});

test("a cd to a subfolder needs no rule before a command that may take any arguments", async () => {
  const rules = [allow("npm test *"), allow("make"), allow("./run.sh *")];
  const typeOf = async (line) => (await ruleOnCommand(line, rules))?.type;
  expect(await typeOf("cd packages/web && npm test -- x 2>&1")).toBe("allow");
  const moves = ["..", "web/../..", "/tmp", "~", "-", "", ".git", "$X"].map((folder) => `cd ${folder} && npm test`);
  for (const line of [...moves, "cd web", "cd web && make", "cd web && ./run.sh"]) {
    expect(await typeOf(line), line).toBeUndefined();
  }
});

test.each([
  ["pytest -q x", "pytest *"],
  ["ls -la", "ls *"],
  ["cd web && npm test", "npm test *"],
  ["cd .. && npm test", undefined],
  ["cd web && ./run.sh x", undefined],
  ["make test 2>&1", "make test *"],
  ["npx vitest run", "npx vitest *"],
  ["git", undefined],
  ["cargo +nightly test", undefined],
  ["python", undefined],
  ["uv run python x.py", undefined],
  ["npx tsx x.ts", undefined],
  ["cd $DIR && npm test", undefined],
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
  if (!prefix) return;
  const { permissions } = validateSettings({ permissions: { rules: [allow(prefix)] } }, String);
  expect(await ruleOnCommand(line, permissions.rules)).toEqual({ type: "allow" });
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
      " 2>&1",
      " >/dev/null",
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

test("a filter that opens no file needs no rule, and doesn't hide the prefix", async () => {
  const allows = async (end) =>
    (await ruleOnCommand(`npm test 2>&1 | ${end}`, [{ action: "allow", command: "npm test *" }]))?.type === "allow";
  for (const end of ["tail -20", "head -n 5", "grep -iE -A 3 'fail|error' | tail"])
    expect(await allows(end), end).toBe(true);
  for (const end of [
    "tail -20 log",
    "tail -c 5",
    "tail -n $N",
    "grep -r a",
    "grep a file",
    "grep -A 3 a b",
    "grep -o a",
    "grep *",
    "tee log",
    "./tail",
  ])
    expect(await allows(end), end).toBe(false);
  expect(await prefixOf("cd web && npm test 2>&1 | tail -20")).toBe("npm test *");
});
