import { execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import glob from "fast-glob";
import { afterEach, expect, test, vi } from "vitest";
import { Ledger } from "../../src/workspace/checkpoints/ledger.js";
import { Recorder } from "../../src/workspace/checkpoints/recorder.js";
import { applyUndo, planUndo } from "../../src/workspace/checkpoints/undo.js";
import { block, bug, CHECK, coding, FILES } from "../coding/support.js";
import { scriptEngine } from "../support/script-engine.js";
import { scriptedAgent } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { commitAll, contentsOf, reply, shell, write } from "./support.js";

const DAY_MS = 24 * 3600 * 1000;

afterEach(() => vi.useRealTimers());

/** Contents, and also folders, links and who may run what. */
function stateOf(cwd) {
  const names = glob.sync("**", { cwd, dot: true, onlyFiles: false, followSymbolicLinks: false });
  return [contentsOf(cwd), Object.fromEntries(names.map((name) => [name, lstatSync(join(cwd, name)).mode]))];
}

function setUp(files, workspace = tempFolder(files), root = tempFolder()) {
  const [place, warnings] = [{ workspace, root, state: [root] }, []];
  const recorder = new Recorder(place, (message) => warnings.push(message));
  const sh = (line) => execSync(line, { cwd: workspace, stdio: "pipe" });
  async function turn(line) {
    const done = await recorder.beforeCommand();
    sh(line);
    await done();
    await recorder.endTurn();
  }
  async function undo(redo = false) {
    const ledger = new Ledger(place);
    const plan = await planUndo(ledger, redo);
    if (plan) expect(await applyUndo(ledger, plan)).toEqual([]);
    return plan;
  }
  return { workspace, root, recorder, warnings, sh, turn, undo };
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
  const states = [stateOf(cwd)];
  for (const _ of [1, 2]) states.push(await run().then(() => stateOf(cwd)));
  await run();
  const { undo } = setUp({}, cwd, join(home, "checkpoints"));
  for (const [redo, state] of [
    [false, 1],
    [false, 0],
    [false, 0],
    [true, 1],
    [true, 2],
    [true, 2],
  ]) {
    await undo(redo);
    expect(stateOf(cwd)).toEqual(states[state]);
  }
});

test("what the user's check did is taken back too, since it runs the model's code", async () => {
  const cwd = tempFolder({ "test.sh": "exit 1\n", "data.txt": "data\n" });
  const before = stateOf(cwd);
  const scripts = [shell("echo 'rm data.txt' > test.sh"), reply("Done.")];
  const { run, home } = await scriptedAgent(scriptEngine(), scripts, { cwd, check: "sh test.sh" });
  expect([(await run()).end.checkPassed, existsSync(join(cwd, "data.txt"))]).toEqual([true, false]);
  await setUp({}, cwd, join(home, "checkpoints")).undo();
  expect(stateOf(cwd)).toEqual(before);
});

test("with no repository: bytes, modes, links, odd names, inner repositories, and files that became folders", async () => {
  const { workspace, sh, turn, undo, warnings } = setUp({
    ".gitattributes": "* text=auto eol=lf ident\n",
    "crlf.txt": "\uFEFFa\r\n$Id: x $\r\n",
    binary: Buffer.from([0, 255, 10]),
    'é \n"*': "odd",
    "run.sh": "",
    private: "old",
    "was-file": "file",
    "was-folder/a": "a",
    "now-link/a": "a",
    "inner/deep/a": "a",
  });
  sh(
    "chmod +x run.sh; chmod 600 private; ln -s binary link; mkdir empty; git init -q inner; git init -q inner/deep; sleep 0.05",
  );
  const before = stateOf(workspace);
  await turn(`for f in crlf.txt binary é* private inner/deep/a; do echo x > "$f"; done; chmod -x run.sh; rm link; echo x > link
    rm was-file; mkdir was-file; touch was-file/a empty/a; rm -r was-folder now-link; touch was-folder; ln -s empty now-link
    mkdir -p new/deep; touch new/deep/a`);
  const after = stateOf(workspace);
  await undo();
  expect([stateOf(workspace), warnings]).toEqual([before, []]);
  await undo(true);
  expect(stateOf(workspace)).toEqual(after);
});

test("what the user changed stays, and a file that stops being ignored is not taken for new", async () => {
  const { workspace, sh, turn, undo } = setUp({ ".gitignore": "data/\n", "data/mine": "mine", a: "a", b: "b" });
  await turn("rm .gitignore; echo x > a; echo x > b");
  sh("echo mine > b; echo mine > c");
  expect((await undo()).changedSince).toEqual([join(workspace, "b")]);
  expect(contentsOf(workspace)).toEqual({
    ".gitignore": "data/\n",
    "data/mine": "mine",
    a: "a",
    b: "mine\n",
    c: "mine\n",
  });
});

test("a command that curb died in is covered, and a refused one covers nothing", async () => {
  const { workspace, recorder, sh, undo } = setUp({ a: "a" });
  await recorder.beforeCommand();
  await recorder.endTurn();
  sh("echo mine > b");
  expect(await undo()).toBeUndefined();
  await recorder.beforeCommand();
  sh("rm a");
  await undo();
  expect(contentsOf(workspace)).toEqual({ a: "a", b: "mine\n" });
  await undo(true);
  expect(contentsOf(workspace)).toEqual({ b: "mine\n" });
});

test("past the size limit, curb says that only the file tools are covered", async () => {
  const { workspace, recorder, warnings, sh, undo } = setUp({ a: "a" });
  for (let index = 0; index < 11; index++) {
    writeFileSync(join(workspace, `large-${index}`), "");
    truncateSync(join(workspace, `large-${index}`), 49 * 1024 ** 2);
  }
  const [written, ran] = [await recorder.beforeWrite(join(workspace, "a")), await recorder.beforeCommand()];
  sh("rm a; touch b");
  await written().then(ran);
  await recorder.endTurn();
  expect(warnings).toEqual([expect.stringMatching(/only the file tools.*500 MB/)]);
  expect((await undo()).turn.gap).toContain("500 MB");
  expect(["a", "b"].map((name) => existsSync(join(workspace, name)))).toEqual([true, true]);
});

test("checkpoints go after 30 days with their content, and a store inside the workspace is not saved", async () => {
  const workspace = tempFolder({ a: "first" });
  const { root, turn, undo } = setUp({}, workspace, join(workspace, "state [1]"));
  const objects = () => glob.sync("*/git/objects/??/*", { cwd: root }).length;
  await turn("touch b; for i in 1 2 3 4 5 6 7 8; do echo $i > $i; done");
  await turn("rm 1 2 3 4 5 6 7 8");
  const [idle, many] = [join(root, "idle"), objects()];
  mkdirSync(idle);
  vi.useFakeTimers({ now: Date.now() + 31 * DAY_MS, toFake: ["Date"] });
  await turn("echo second > a");
  expect([objects() < many - 5, existsSync(idle)]).toEqual([true, false]);
  expect((await undo()).moves.map(({ path }) => path)).toEqual([join(workspace, "a")]);
  expect(await undo()).toBeUndefined();
});

test("what the user does while an approval waits stays, and no file goes back past the user's version", async () => {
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
  expect((await setUp({}, cwd, join(home, "checkpoints")).undo()).changedSince).toEqual([join(cwd, "d")]);
  expect([meanwhile, contentsOf(cwd)]).toEqual([[], { a: "mine", b: "mine", c: "mine", d: "mine" }]);
});

test("a command's record skips a question in its middle, and follows an ignored file that the turn wrote", async () => {
  const { workspace, recorder, sh, undo } = setUp({ ".gitignore": "out\n", a: "a" });
  for (const name of ["a", "out"]) {
    const written = await recorder.beforeWrite(join(workspace, name));
    sh(`echo 1 > ${name}`);
    await written();
  }
  const ran = await recorder.beforeCommand();
  sh("echo 2 > a; touch b");
  await recorder.paused(() => sh("printf mine > c"));
  sh("echo 2 > out; touch d");
  await ran();
  await recorder.endTurn();
  await undo();
  expect(contentsOf(workspace)).toEqual({ ".gitignore": "out\n", a: "a", c: "mine" });
});

test("a turn whose attempts were rolled back is taken back whole", async () => {
  const files = { ...FILES, "test.sh": 'echo bad; grep -q "a / b" calc.js && echo worse; exit 1' };
  const cwd = tempFolder(files);
  const settings = { cwd, check: CHECK, attempts: 2 };
  const { run, home } = await coding("guided", ["edit", block("*"), block("/")], settings);
  await run("Fix calc.js.");
  expect(contentsOf(cwd)["calc.js"]).toBe(bug("*"));
  await setUp({}, cwd, join(home, "checkpoints")).undo();
  expect(contentsOf(cwd)).toEqual(files);
});
