import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import glob from "fast-glob";
import { afterEach, describe, expect, test, vi } from "vitest";
import { planUndo } from "../../src/workspace/checkpoints/undo.js";
import { commitAll, contentsOf, git, reply, shell, write } from "../safety/support.js";
import { scriptEngine } from "../support/script-engine.js";
import { scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { LARGE, SMALL_LIMITS, treeOf, workspaceWith } from "./support.js";

const DAY_MS = 24 * 3600 * 1000;
const small = (files) => workspaceWith(files, { limits: SMALL_LIMITS });
const undoIn = (root, home) => workspaceWith({}, { root, stores: join(home, "checkpoints") }).undo;

afterEach(() => vi.useRealTimers());

async function expectWhole({ tree, turn, undo, warnings }, line) {
  const before = tree();
  await turn(line);
  const after = tree();
  expect(after).not.toEqual(before);
  expect([await undo(), tree(), warnings]).toEqual([expect.objectContaining({ isWhole: true, left: {} }), before, []]);
  await undo({ redo: true });
  expect(tree()).toEqual(after);
}

test("an agent's turns are taken back one by one, commands and ignored targets too, and .git is never touched", async () => {
  const cwd = tempFolder({ ".gitignore": "out/\n", "a.txt": "a\n", "b.txt": "b\n", "out/kept": "" });
  commitAll(cwd);
  const scripts = [
    shell("echo more >> a.txt; rm b.txt") + write("out/new/c", "c"),
    reply("One."),
    write("d.txt", "d"),
    reply("Two."),
    shell("ls"),
    reply("Three."),
  ];
  const { run, home } = await scriptedAgent(scriptEngine(), scripts, { cwd });
  const [states, changed] = [[treeOf(cwd)], []];
  for (const _ of [1, 2]) {
    changed.push((await run()).end.changedFiles);
    states.push(treeOf(cwd));
  }
  await run();
  expect(changed).toEqual([["a.txt", "b.txt", "out/new/c"], ["d.txt"]]);
  for (const [step, state] of [1, 0, 0, 1, 2, 2].entries()) {
    await undoIn(cwd, home)({ redo: step >= 3 });
    expect(treeOf(cwd)).toEqual(states[state]);
  }
});

test("with no repository: bytes, modes, links, odd names, and files that became folders", async () => {
  const made = workspaceWith({
    ".gitattributes": "* text=auto eol=lf ident\n",
    "crlf.txt": "\uFEFFa\r\n$Id: x $\r\n",
    binary: Buffer.from([0, 255, 10]),
    'é \n"*': "odd",
    "run.sh": "",
    ".env": "KEY=1",
    "private/a": "a",
    "locked/a": "a",
    "was-file": "file",
    "was-folder/a": "a",
    "now-link/a": "a",
  });
  made.sh(`chmod +x run.sh; chmod 600 .env; chmod 700 private; chmod 555 locked; ln -s binary link; mkdir empty gone
    mkdir $'caf\\xe9'; echo latin > $'caf\\xe9/na\\xefve'`);
  await expectWhole(
    made,
    `for f in crlf.txt binary é*; do echo x > "$f"; done; chmod -x run.sh; rm link; echo x > link; rm -r .env private gone caf*
    rm was-file; mkdir was-file; touch was-file/a empty/a; rm -r was-folder now-link; touch was-folder; ln -s empty now-link
    mkdir -p new/deep; touch new/deep/a; chmod 755 locked; echo x > locked/a; chmod 555 locked`,
  );
  made.sh("chmod 755 locked");
});

test.each([
  ["an ignored folder is moved", "mv data datasets"],
  ["git cleans what it ignores", "git clean -qfdX"],
  ["a tracked file that git also ignores is edited", "sed -i s/a/b/ local.cfg"],
  ["the ignore file goes", "rm .gitignore"],
])("ignored files come back when %s", async (_, line) => {
  const made = workspaceWith({ "local.cfg": "a", "data/a.csv": "1", "dev.sqlite": "db" });
  made.sh("git init -q; git add local.cfg; printf 'data/\n*.sqlite\n*.cfg\n' > .gitignore");
  await expectWhole(made, line);
});

describe("past the limits", () => {
  const FILES = {
    big: LARGE,
    "data/big": `${LARGE}2`,
    "data/small": "s",
    "lib/.git/HEAD": "h",
    "lib/node_modules/a": "a",
  };

  test.each([
    "mv big other",
    "mv data datasets",
    "mv lib vendor",
    "mv big t; mv data/big big; mv t data/big",
    "mv big t; mkdir big; mv t big/inner",
    "mv big big.bak; echo new > big",
    "mv big data/small",
    "chmod 600 big",
    "mv lib/node_modules lib/modules",
  ])("`%s` is moved back", (line) => expectWhole(small(FILES), line));

  test.each([
    ["rm big", "big"],
    ["echo more >> big", "big"],
    ["cp big copy; rm big", "big"],
    ["gzip big", "big"],
    ["rm -rf lib/.git; mkdir lib/.git", "lib/.git"],
  ])("`%s` is reported at once, named by undo, and spares the turn before", async (line, lost) => {
    const { root, turn, undo, warnings } = small(FILES);
    await turn("touch earlier");
    await turn(line);
    expect(warnings).toEqual([expect.stringContaining(lost)]);
    expect(await undo()).toMatchObject({ isWhole: false, left: { [lost]: "lost" } });
    const left = ["earlier", "copy", "big.gz"].map((name) => existsSync(join(root, name)));
    expect(left).toEqual([true, line.includes("copy"), line.includes("gzip")]);
  });

  test("a real file of 60 MB is moved back, and what can't be brought back is never deleted", async () => {
    const { root, sh, turn, undo } = workspaceWith({ log: "short" });
    sh("truncate -s 60M big");
    await turn("mv big moved; truncate -s 60M log new; mkdir node_modules");
    expect(await undo()).toMatchObject({
      isWhole: false,
      left: { log: "blocked", new: "unsaved", node_modules: "cache" },
    });
    expect(["big", "log", "new"].map((name) => statSync(join(root, name)).size)).toEqual(Array(3).fill(60 * 1024 ** 2));
  });

  test("the smallest files are saved first, and those that git ignores last", async () => {
    const sized = { ".gitignore": "*.db", "a.db": "a".repeat(300), "b.db": "b".repeat(400), "main.c": "c".repeat(600) };
    const { turn, undo } = small(sized);
    await turn("rm a.db b.db main.c");
    expect((await undo()).left).toEqual({ "b.db": "lost" });
  });

  test("an ignored folder of very many files is known only as a whole, by the ignore file of the repository's root", async () => {
    const repository = tempFolder({ ".gitignore": "shots/\n", ".git/HEAD": "", "app/a": "a" });
    const { sh, turn, undo, tree } = workspaceWith({}, { root: join(repository, "app"), limits: SMALL_LIMITS });
    sh("mkdir shots; touch shots/{1..1001}");
    const before = tree();
    await turn("mv shots pictures; rm a");
    expect([await undo(), tree()]).toEqual([
      expect.objectContaining({ gap: expect.stringContaining("shots") }),
      before,
    ]);
  });

  test("with too many files, curb says that commands are not covered, and the file tools still are", async () => {
    const { root, workspace, sh, undo, warnings } = small({ a: "a" });
    sh("touch {1..1001}");
    await workspace.write(join(root, "a"), Buffer.from("b"), statSync(join(root, "a")));
    await workspace.watch("command", async () => sh("touch b"));
    await workspace.endTurn();
    expect([warnings, (await undo()).isWhole]).toEqual([[expect.stringContaining("over 1,000 files")], false]);
    expect([contentsOf(root).a, existsSync(join(root, "b"))]).toEqual(["a", true]);
  });
});

test("only what can be built again is skipped, and a folder that becomes such keeps its files", async () => {
  const files = {
    "node_modules/a": "1",
    "env/pyvenv.cfg": "2",
    "target/CACHEDIR.TAG": "3",
    "src/a": "4",
    "build/a": "5",
  };
  const { root, stores, turn, undo, warnings } = workspaceWith(files);
  await turn("touch src/CACHEDIR.TAG; rm -r node_modules build src/a");
  expect([await undo(), warnings]).toMatchObject([{ isWhole: true, left: { node_modules: "cache" } }, []]);
  expect(Object.keys(contentsOf(root)).sort()).toEqual(["build/a", "env/pyvenv.cfg", "src/a", "target/CACHEDIR.TAG"]);
  expect(
    Object.values(contentsOf(stores))
      .filter((content) => /^\d$/.test(content))
      .sort(),
  ).toEqual(["4", "5"]);
});

describe("what the user did", () => {
  test("stays when it came after the turn, a mode too", async () => {
    const { root, sh, turn, undo } = workspaceWith({ a: "a", b: "b" });
    await turn("echo x > a; echo x > b; mkdir new");
    sh("echo mine > b; echo mine > new/c; chmod 600 a");
    expect((await undo()).left).toEqual({ b: "changed" });
    expect([contentsOf(root), statSync(join(root, "a")).mode & 0o777]).toEqual([
      { a: "a", b: "mine\n", "new/c": "mine\n" },
      0o600,
    ]);
  });

  test("during a check is left and listed, and can be taken too", async () => {
    const cwd = tempFolder({ "test.sh": "exit 1\n", "data.txt": "data\n" });
    const before = treeOf(cwd);
    const scripts = [shell("echo 'echo saved > data.txt; touch notes' > test.sh"), reply("Done.")];
    const { run, home } = await scriptedAgent(scriptEngine(), scripts, {
      cwd,
      check: "sh test.sh",
      testsMayChange: true,
    });
    expect((await run()).end.changedFiles).toEqual(["test.sh"]);
    expect((await undoIn(cwd, home)()).left).toEqual({ "data.txt": "unsure", notes: "unsure" });
    expect(contentsOf(cwd)).toEqual({ "test.sh": "exit 1\n", "data.txt": "saved\n", notes: "" });
    await undoIn(cwd, home)({ all: true });
    expect(treeOf(cwd)).toEqual(before);
  });

  test("beside a running job is left and listed", async () => {
    const { workspace, root, sh, undo } = workspaceWith({}, { hasJobs: () => true });
    await workspace.watch("command", async () => sh("touch by-command"));
    sh("touch by-job");
    await workspace.write(join(root, "by-tool"), Buffer.from("t"), undefined);
    await workspace.endTurn();
    expect([(await undo()).left, readdirSync(root)]).toEqual([{ "by-job": "unsure" }, ["by-job"]]);
  });

  test("while an approval waits stays, and no file goes back past the user's version", async () => {
    const cwd = tempFolder({ a: "a", b: "b" });
    const meanwhile = ["true", "true", "printf mine > a; printf mine > b; printf mine > c", "printf mine > d"];
    const ask = async () => {
      execSync(meanwhile.shift(), { cwd });
      return { allow: true };
    };
    const scripts = [
      write("d", "1"),
      shell("echo 1 > b"),
      shell("echo 2 > b; touch e"),
      shell("touch f"),
      reply("Done."),
    ];
    const { run, home } = await scriptedAgent(scriptEngine(), scripts, { cwd, yes: false, hooks: { ask } });
    await run();
    expect(await undoIn(cwd, home)()).toMatchObject({ left: { d: "changed" }, partly: [join(cwd, "b")] });
    expect([meanwhile, contentsOf(cwd)]).toEqual([[], { a: "mine", b: "mine", c: "mine", d: "mine" }]);
  });

  test("during a question in the middle of a command stays, and a written file is followed where no snapshot looks", async () => {
    const { root, workspace, sh, undo } = workspaceWith({ "node_modules/a": "a" });
    await workspace.write(join(root, "node_modules/a"), Buffer.from("1"), statSync(join(root, "node_modules/a")));
    await workspace.watch("command", async () => {
      sh("touch b");
      await workspace.unwatched(async () => sh("printf mine > c"));
      sh("echo 2 > node_modules/a; touch d");
    });
    await workspace.endTurn();
    await undo();
    expect(contentsOf(root)).toEqual({ "node_modules/a": "a", c: "mine" });
  });
});

test("a rollback takes back commands, and only lists the ignored files that one changed", async () => {
  const { root, workspace, sh, undo } = workspaceWith({ ".gitignore": "*.db\n", a: "a", "live.db": "1" });
  await workspace.watch("command", async () => sh("printf first > a"));
  const { mark } = workspace;
  await workspace.watch("command", async () => sh("rm a; touch b; printf 2 > live.db"));
  expect(await workspace.rollBack(mark)).toEqual({ left: [], ignored: [join(root, "live.db")] });
  expect(contentsOf(root)).toMatchObject({ a: "first", "live.db": "2" });
  await workspace.endTurn();
  await undo();
  expect(contentsOf(root)).toEqual({ ".gitignore": "*.db\n", a: "a", "live.db": "1" });
});

test("undo refuses while another curb's command runs, and says that a commit remains", async () => {
  const { root, workspace, turn, undo } = workspaceWith({ a: "a" });
  commitAll(root);
  await turn("echo b > a");
  await workspace.watch("command", async () => {
    await expect(planUndo(workspace.store)).rejects.toThrow(`process ${process.pid}, is running a command`);
    git(root, "commit", "-am", "Second");
  });
  await workspace.endTurn();
  const commit = git(root, "rev-parse", "HEAD").trim();
  expect([await undo(), contentsOf(root).a]).toMatchObject([{ commit, moves: [] }, "b\n"]);
  expect([await undo(), contentsOf(root).a]).toMatchObject([{ commit }, "a"]);
});

test("a write that can't be recorded is not made", async () => {
  const { root, workspace } = workspaceWith({ a: "a" }, { stores: "/dev/null/none" });
  await expect(workspace.write(join(root, "a"), Buffer.from("b"), statSync(join(root, "a")))).rejects.toThrow("undone");
  expect(contentsOf(root)).toEqual({ a: "a" });
});

test("checkpoints go after 30 days with their content, and a store inside the workspace is private and not saved", async () => {
  const root = tempFolder({ a: "first" });
  const { stores, turn, undo } = workspaceWith({}, { root, stores: join(root, "state [1]") });
  const objects = () => glob.sync("*/objects/*", { cwd: stores });
  await turn("touch b; for i in 1 2 3 4 5 6 7 8; do echo $i > $i; done");
  await turn("rm 1 2 3 4 5 6 7 8");
  const [idle, many] = [join(stores, "idle"), objects().length];
  mkdirSync(idle);
  vi.useFakeTimers({ now: Date.now() + 31 * DAY_MS, toFake: ["Date"] });
  await turn("echo second > a");
  expect([objects().length < many - 5, existsSync(idle)]).toEqual([true, false]);
  expect(new Set(objects().map((name) => statSync(join(stores, name)).mode & 0o777))).toEqual(new Set([0o600]));
  expect((await undo()).moves.map(({ path }) => path)).toEqual([join(root, "a")]);
  expect(await undo()).toBeUndefined();
});
