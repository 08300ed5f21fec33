import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { curb, scriptedServer } from "../support/cli.js";
import { scriptGrammar } from "../support/engines.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";
import { openTerminal } from "./pty.js";
import { ctrl, KEY, paste } from "./screen.js";

const server = await startLlamaServer({ modelPath: await writeThinker("qwen3") });
afterAll(() => server.stop());

const reply = (text) => call("reply", { text });
const shell = (command) => call("shell", { command });
const write = (path, content) => call("write", { path, content });

async function start(scripts, { files, flags = [], ...options } = {}) {
  const proxy = await scriptedServer(server, scripts);
  const args = ["--server", proxy.url, "--thinking", "off", ...flags];
  const terminal = await openTerminal(args, { cwd: tempFolder(files), ...options });
  const { cwd, home } = terminal;
  const questions = () => terminal.text().match(/needs your approval/g)?.length ?? 0;
  return {
    ...terminal,
    questions,
    steps: () => proxy.requests.filter(({ path, body }) => path === "/completion" && body.n_predict > 1),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    async question(number) {
      await expect.poll(questions, { timeout: 30_000 }).toBe(number);
      await terminal.see(/y yes {2}n no/);
    },
    async entries() {
      const id = [...terminal.text().matchAll(/session (\w{12})/g)].at(-1)[1];
      return JSON.parse((await curb(["sessions", "export", id], { env: { CURB_HOME: home } })).stdout).entries;
    },
  };
}

test("a turn shows thought, note, calls, diff, subagent and Markdown, with no escape from outside", async () => {
  const terminal = await start(
    [
      `A private musing.</think>${reply("Looking.")}${call("read", { path: "a.txt" })}`,
      `</think>${call("edit", { path: "a.txt", old: "one\ntwo", new: "one\n2" })}${call("delegate", { goal: "Count." })}`,
      `</think>${call("glob", { pattern: "*.txt" })}`,
      `</think>${reply("Just one.")}`,
      `</think>${reply("\x1b[2J# Done\n\n- **bold** and `code`, 2*3*4, in an item that is long enough to wrap at sixty")}`,
    ],
    { files: { "a.txt": "\x1b]0;title\x07alpha\none\ntwo\n3\n4\n5\nlast\n" }, flags: ["--thinking", "200", "--yes"] },
  );
  await terminal.send("Fix it.", /sixty\n/);
  const folded = terminal.text();
  expect(folded).toMatch(/> Fix it\.\n▸ thought \d+\/200 tokens.*\n {2}note: Looking\.\n• read a\.txt\n {2}└ alpha/);
  expect(folded).toMatch(/• edit a\.txt\n {2}1 {3}alpha\n {2}2 {3}one\n {2}3 - two\n {2}3 \+ 2\n/);
  expect(folded).toMatch(/▸ \w+ subagent: 2 steps\n• delegate Count\.\n {2}└ Just one\./);
  expect(folded).toMatch(/ {2}# Done\n\n {2}- bold and code, 2\*3\*4, in an item.*\n {4}.*sixty/);
  expect(folded).toMatch(/context \d+\/32768/);
  expect(folded).not.toMatch(/musing|last|glob/);
  expect(terminal.raw()).toContain("\x1b[32m+");
  for (const sequence of ["\x1b]0;", "\x1b[2J"]) expect(terminal.raw()).not.toContain(sequence);

  terminal.press(ctrl("o"));
  await terminal.see(/A private musing\..*last.*│ • glob \*\.txt/s);
  expect(terminal.overflow()).toEqual([]);

  await terminal.send("/undo", /Restored a\.txt/);
  expect(terminal.read("a.txt")).toContain("one\ntwo\n");
  terminal.press(ctrl("d"));
  expect(await terminal.exited()).toBe(0);
  expect(terminal.text()).toMatch(/To go on: curb --resume \w{12}/);
});

test("approvals: once, always for a rule, never always for a protected path, and no with a reason", async () => {
  const count = "echo $CI$NODE_ENV >> count";
  const terminal = await start(
    [
      shell(count),
      write("a", "a\n") + shell(count) + shell(count),
      write("b", "b\n") + write(".env", "K=\x1b[8m1\n"),
      shell(`${count}; touch more`),
      reply("Ended."),
    ],
    { env: { CI: "true", DEV: "true" } },
  );
  terminal.press("Go.\r");
  await terminal.question(1);
  expect(terminal.text()).toContain(`│ ${count}`);
  expect(terminal.text()).not.toContain("devtools");
  terminal.press("y\r");
  await terminal.question(2);
  terminal.press("a\r");
  await terminal.question(3);
  terminal.press("a\r");
  await terminal.question(4);
  expect(terminal.text()).toMatch(/\.env is protected.*│ 1 \+ K=\\u001b\[8m1.*y yes {2}n no\n>/s);
  terminal.press("a\r");
  await terminal.see(/can only be allowed once/);
  terminal.press("n\r");
  await terminal.question(5);
  await terminal.send("use make", /Ended\./);

  expect(readdirSync(terminal.cwd).sort()).toEqual(["a", "b", "count"]);
  expect(terminal.read("count")).toBe("true\n".repeat(3));
  expect(JSON.stringify(await terminal.entries())).toContain("They said: use make");

  writeFileSync(join(terminal.cwd, "b"), "mine");
  await terminal.send("/undo", /Deleted count\.\n.*Not restored.*: b\n/);
  expect([existsSync(join(terminal.cwd, "a")), terminal.read("b")]).toEqual([false, "mine"]);
});

test("what is typed before a question is a message, never its answer; Esc withdraws the question", async () => {
  const terminal = await start([shell("touch ran"), reply("Went on.")]);
  terminal.press(`Go.\ry\r${paste("y\ry\r")}\r`);
  // An open paste holds the question back, however long it takes.
  terminal.press("\x1b[200~y");
  await expect.poll(() => terminal.steps().length).toBe(1);
  await sleep(1500);
  expect(terminal.questions()).toBe(0);
  terminal.press("es\x1b[201~");
  await terminal.question(1);
  terminal.press(KEY.enter);
  terminal.press(KEY.esc);
  await terminal.see(/Interrupted.*\n> yes\n/s);
  expect(readdirSync(terminal.cwd)).toEqual([]);
  await terminal.send("", /Went on\./);
  const said = (await terminal.entries()).filter(({ role }) => role === "user").map(({ text }) => text);
  expect(said).toEqual(["Go.", "y", "y\ny\n", "yes"]);
  expect(terminal.text().match(/^> .+/gm)).toEqual(["> Go.", "> y", "> y", "> yes"]);
});

test("text typed during a step joins the next, and /plan and /thinking change that step's grammar", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const terminal = await start([
    (body) => ({ body: { ...body, grammar: scriptGrammar(reply("First.")) }, beforeBody: () => held }),
    `</think>${reply("Second.")}`,
  ]);
  terminal.press("Go.\r");
  await expect.poll(() => terminal.steps().length).toBe(1);
  terminal.press("Also this.\r/plan\r/thinking 0\r/thinking 100\r/new\r");
  await terminal.see(/"off" or\s+"unbounded".*curb is working.*queued \(1\): Also this\..*plan · thinking 100/s);
  release();
  await terminal.see(/First\.\n\n> Also this\.\n.*Second\./s);
  const [first, second] = terminal.steps().map(({ body }) => body);
  expect([first, second].map(({ grammar }) => [/write/.test(grammar), /^root ::= thought/m.test(grammar)])).toEqual([
    [true, false],
    [false, true],
  ]);
  expect(second.prompt.slice(0, first.prompt.length)).toEqual(first.prompt);
});

test("editing, completion, history and sessions", async () => {
  const files = { "src/parser.py": "", "ignored/parser.py": "", ".gitignore": "ignored/\n" };
  const terminal = await start([reply("One."), reply("Two."), reply("Three.")], { files });
  const [, first] = await terminal.see(/session (\w+)/);
  terminal.press(`Rad👍🏽\x7f${KEY.left}${KEY.left}e${ctrl("e")} @pars`);
  await terminal.see(/▸ src\/parser\.py/);
  expect(terminal.text()).not.toContain("ignored");
  await terminal.send(`${KEY.tab}${ctrl("j")}${paste("a\r\n\tb\x1b[31m")}`, /One\./);
  expect((await terminal.entries())[0].text).toBe("Read src/parser.py \na\n\tb");

  await terminal.send("/hlep", /no command \/hlep\. Did you mean \/\w+/);
  await terminal.send("/help", /\/undo.*Ctrl-N/s);
  await terminal.send("/compact", /nothing to compact|Compacted/);
  await terminal.send("/resume nope", /no session "nope"/);
  await terminal.send("/new", /new session.*new session/s);
  await terminal.send("/etc/hosts is broken", /Two\./);
  await terminal.send("/resume", new RegExp(`▸ ${first} .*Read src`));
  await terminal.send("", new RegExp(`resumed session ${first}\n\n> Read src/parser\\.py a b\n\n  One\\.`));
  await terminal.send("Again.", /Three\./);
  await terminal.send("/new", /Three\..*new session/s);
  terminal.press("/exit\r");
  expect(await terminal.exited()).toBe(0);
  const { cwd, home } = terminal;
  expect(readdirSync(join(home, "sessions"))).toHaveLength(2);
  expect(statSync(join(home, "history.ndjson")).mode & 0o777).toBe(0o600);

  const again = await openTerminal(["--continue"], { cwd, home });
  await again.see(/resumed session.*One\..*> Again\..*Three\./s);
  again.press(`unsent${KEY.up.repeat(3)}`);
  await again.see(/> Again\.\nthinking off/);
  again.press(KEY.down.repeat(3));
  await again.see(/> unsent\nthinking off/);
  // Taller than the screen, which must not make Ink clear it.
  again.press(paste(`${"漢字 wide line\n".repeat(5000)}the end`));
  await again.see(/the end\nthinking off/);
  expect([again.overflow(), again.raw().includes("\x1b[2J")]).toEqual([[], false]);
});

test("a resume shows a message that was left queued, and /new keeps what the session was started with", async () => {
  const first = await start([() => new Promise(() => {}), reply("Both.")]);
  first.press("Go.\r");
  await expect.poll(() => first.steps().length).toBe(1);
  first.press(`Also this.\r${ctrl("d")}`);
  expect(await first.exited()).toBe(0);

  const again = await openTerminal(["--continue"], { cwd: first.cwd, home: first.home });
  await again.see(/queued \(1\): Also this\./);
  await again.send("And that.", /> Also this\.\n\n> And that\.\n\n {2}Both\./);
  await again.send("/new", /new session/);
  expect(again.text().split("\n").at(-1)).toMatch(/^thinking off/);
});

test("Esc stops a session from opening while its MCP server starts", async () => {
  const terminal = await start([]);
  const mcpServers = { slow: { command: "sleep", args: ["60"], startTimeout: 60 } };
  writeFileSync(join(terminal.home, "harness.config.json"), JSON.stringify({ mcpServers }));
  terminal.press("/new\r");
  await terminal.see(/opening a session…/);
  terminal.press(KEY.esc);
  await terminal.see(/Interrupted: you are still in this session/);
});

test("curb run asks on a terminal, and takes the end of input for a no", async () => {
  const { url } = await scriptedServer(server, [shell("touch a"), shell("touch b"), shell("touch c"), reply("Ended.")]);
  const terminal = await openTerminal(["run", "Go.", "--server", url, "--thinking", "off"], { ready: /Allow\?/ });
  terminal.press("y\r");
  await terminal.see(/touch b\n.*Allow\?/s);
  terminal.press("use make\r");
  await terminal.see(/touch c\n.*Allow\?/s);
  terminal.press(ctrl("d"));
  await terminal.see(/Ended\.\nChanged: a.*\nexit 0/);
  expect(readdirSync(terminal.cwd)).toEqual(["a"]);
  const [log] = readdirSync(join(terminal.home, "sessions"));
  expect(readFileSync(join(terminal.home, "sessions", log), "utf8")).toContain("They said: use make");
});

test.each([
  ["Ctrl-C", 130, (terminal) => terminal.press(ctrl("c").repeat(2))],
  ["SIGTERM", 130, (terminal) => terminal.signal("SIGTERM")],
  ["an uncaught error", 1, (terminal) => terminal.signal("SIGUSR2")],
])("the terminal is restored after %s with a question open", async (_, code, end) => {
  const crash = join(
    tempFolder({ "crash.cjs": 'process.on("SIGUSR2", () => { throw new Error("boom"); });' }),
    "crash.cjs",
  );
  const terminal = await start([shell("touch ran")], { env: { NODE_OPTIONS: `--require ${crash}` } });
  terminal.press("Go.\r");
  await terminal.question(1);
  end(terminal);
  expect(await terminal.exited()).toBe(code);
  expect(readdirSync(terminal.cwd)).toEqual([]);
});
