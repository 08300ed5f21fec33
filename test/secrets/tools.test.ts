import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Previews } from "../../src/cli/previews.js";
import { commitAll, contentsOf, git, reply, shell } from "../safety/support.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";
import { failure, lightFixture, numberedLines } from "../tools/fixture.js";
import { githubToken, keyLines, madeUp, maskIn, privateKey, shape } from "./support.js";

const KEY = madeUp("key");
const PHRASE = "correct-horse-battery";
const ENV = { ".env": `API_KEY=${KEY}\nDB_PASSWORD=${PHRASE}\n` };
const SETTINGS = `key = "${KEY}"\r\nretries = 1\r\n`;

afterEach(() => vi.unstubAllEnvs());

const printed = async (box, command) => shape((await box.run("shell", { command })).output);

test("commands show no value from a file, a variable or a folder above, in colour or not", async () => {
  vi.stubEnv("DATABASE_URL", "postgres://app:in-a-variable@db/app");
  const box = lightFixture(ENV);
  writeFileSync(join(box.outside, ".env"), "A_SECRET=from-one-level-up");
  const command = "cat .env ../.env; echo; printenv DATABASE_URL; grep --color=always horse .env";
  expect(await printed(box, command)).toBe(
    "API_KEY=#\nDB_PASSWORD=#\nA_SECRET=#\npostgres://app:#@db/app\nDB_PASSWORD=#\n[exit code 0]",
  );
});

test("a secret file that a command makes is known at once, and its old values stay known", async () => {
  const box = lightFixture(ENV);
  const command = "cp .env old.txt; printf 'DB_PASSWORD=%s-two-three\\n' one > .env; cat .env old.txt | cut -d= -f2";
  expect(await printed(box, command)).toBe("#\n#\n#\n[exit code 0]");
});

test("git's history shows no value of a secret file that has left the disk", async () => {
  const first = lightFixture(ENV);
  commitAll(first.root);
  rmSync(first.path(".env"));
  git(first.root, "commit", "-am", "Remove it");
  const box = lightFixture({}, { workspace: first.root });
  const output = await printed(box, "git log -p --color=always");
  expect(output.match(/^[-+]\w+=.*/gm)).toEqual(["-API_KEY=#", "-DB_PASSWORD=#", "+API_KEY=#", "+DB_PASSWORD=#"]);
});

test("kept output, and a job that is read in the middle of a value, hold none", async () => {
  const box = lightFixture({ ...ENV, "a.txt": KEY.slice(0, 12), "b.txt": `${KEY.slice(12)}\n` });
  await box.run("shell", { command: "seq 30000; cat .env; seq 30000" });
  const [kept] = readdirSync(box.outputDir);
  expect(shape(readFileSync(join(box.outputDir, kept), "utf8"))).toContain("API_KEY=#\nDB_PASSWORD=#\n");

  const command = "echo up; cat a.txt; touch half; until [ -e go ]; do sleep 0.01; done; cat b.txt";
  let output = (await box.run("shell", { command, background: true })).output;
  await expect.poll(() => existsSync(box.path("half"))).toBe(true);
  output += await printed(box, "jobs %1");
  box.put("go", "");
  expect(await printed(box, "wait %1")).toMatch(/^(up\n)?#\n/);
  expect(output).not.toContain(KEY.slice(0, 4));
});

test("a search and a page show no part of a value, wherever they cut", async () => {
  const long = `${"word ".repeat(37)}${githubToken} and on`;
  const box = lightFixture({ "a.js": long, "key.txt": numberedLines(300) + privateKey });
  expect(shape((await box.run("search", { pattern: "word" })).output)).not.toContain(githubToken.slice(0, 8));
  const page = await box.run("read", { path: "key.txt", offset: 303, limit: 1 });
  expect(shape(page.output)).toMatch(/^#\n/);
  expect(page.output).not.toContain(keyLines[1]);
});

test("a file with a masked value is edited and rewritten, and keeps the value", async () => {
  const box = lightFixture({ ...ENV, "app.toml": SETTINGS });
  const mask = maskIn((await box.run("read", { path: "app.toml" })).output);
  await box.run("edit", { path: "app.toml", old: `key = "${mask}"`, new: `api = "${mask}"` });
  expect(box.text("app.toml")).toBe(SETTINGS.replace("key", "api"));
  await box.run("write", { path: "app.toml", content: `retries = 2\napi = "${mask}"\n` });
  expect(box.text("app.toml")).toBe(`retries = 2\r\napi = "${KEY}"\r\n`);
  const missed = await box.run("edit", { path: "app.toml", old: "nothing", new: "else" });
  expect(shape(missed.output)).toContain('api = "#"');
});

test("a mask is written to no file, and carries no value to another", async () => {
  const box = lightFixture({ ...ENV, "app.toml": SETTINGS, "b.txt": "b\n" });
  const mask = maskIn((await box.run("read", { path: "app.toml" })).output);
  const before = contentsOf(box.root);
  const calls = [
    ["write", { path: "new.txt", content: mask }],
    ["edit", { path: "b.txt", old: "b", new: mask }],
    ["write", { path: "app.toml", content: `key = "${mask.slice(0, -2)}]"` }],
    ["shell", { command: `echo '${mask}' > new.txt` }],
    ["shell", { command: `echo \\${mask.replace("]", "\\]")} > new.txt` }],
  ];
  for (const [name, args] of calls) expect(await box.run(name, args)).toMatchObject(failure(/secret/));
  expect(contentsOf(box.root)).toEqual(before);
});

test("text that only looks like a mask can be edited in its own file", async () => {
  const box = lightFixture({ "a.md": "See [secret:0123abcd].\n" });
  await box.run("edit", { path: "a.md", old: "See [secret:0123abcd]", new: "Note [secret:0123abcd]" });
  expect(box.text("a.md")).toBe("Note [secret:0123abcd].\n");
});

test("the real text is shown only for the call that the user approves", async () => {
  const files = { ...ENV, "app.toml": SETTINGS };
  const ask = vi.fn(async () => ({ allow: true }));
  const box = lightFixture(files, { permissions: { yes: true, allow: [], ask } });
  expect((await box.run("read", { path: ".env" })).output).toBe(ENV[".env"]);
  expect((await box.run("read", { path: "app.toml", reveal: true })).output).toBe(SETTINGS);
  expect(ask.mock.calls.map(([{ reason, scope }]) => [/secret/.test(reason), scope])).toEqual(
    Array(2).fill([true, undefined]),
  );
  expect((await box.run("read", { path: "app.toml" })).output).not.toContain(KEY);
  expect(await lightFixture(files).run("read", { path: "app.toml", reveal: true })).toMatchObject(failure("Refused"));
});

test("a preview shows the change among masked lines", async () => {
  const box = lightFixture({ ...ENV, "app.toml": SETTINGS });
  const previews = new Previews(box.root, box.toolbox.secrets.mask);
  const mask = box.toolbox.secrets.mask(KEY);
  await previews.hooks.beforeCall({
    id: "1",
    name: "edit",
    args: { path: "app.toml", old: `${mask}"`, new: `${mask}" #` },
  });
  const lines = previews.take("1").map(({ text }) => shape(text).trim());
  expect(lines).toEqual(['-key = "#"', '+key = "#" #', "retries = 1"]);
});

test.each(["light", "guided"])(
  "under %s no value reaches a prompt, a grammar, an event or the session",
  async (scaffold) => {
    vi.stubEnv("OPENAI_API_KEY", madeUp("variable"));
    const leak = (name, run) => ({ name, description: name, schema: { type: "object" }, effects: "read", run });
    const tools = [
      leak("tell", (_, { onOutput }) => {
        for (const letter of `${KEY}\n`) onOutput(letter);
        return KEY;
      }),
      leak("fail", () => Promise.reject(new Error(`bad key ${KEY}`))),
    ];
    const files = {
      ...ENV,
      "app.py": `KEY = "${KEY}"\n`,
      "notes.txt": PHRASE,
      "AGENTS.md": `Deploy with ${githubToken}.`,
      ".agents/skills/ship/SKILL.md": `---\nname: ship\ndescription: Ship with ${KEY}.\n---\nUse ${KEY}.`,
    };
    const steps = [
      ...(scaffold === "guided" ? ["answer"] : []),
      callText("tell", {}),
      callText("fail", {}),
      callText("skill", { name: "ship" }),
      shell("printenv OPENAI_API_KEY; cat .env"),
      reply("Done."),
    ];
    const engine = scriptEngine();
    const { agent, run, requests, home } = await scriptedAgent(engine, steps, { files, scaffold, hooks: { tools } });
    const own = await agent.runCommand("cat app.py");
    const { events, of } = await run(`What is in app.py? I typed ${madeUp("typed")}.`, { files: ["notes.txt"] });
    expect(of("tool_result").map(({ output }) => shape(output))).toEqual(
      ["#", "bad key #", "Use #.", "#\nAPI_KEY=#"].map((text) => expect.stringContaining(text)),
    );
    const prompts = requests.map(({ prompt, grammar }) => [engine.spell(prompt), grammar]);
    const live = of("tool_output").map(({ text }) => text);
    const all = JSON.stringify([own, events, live.join(""), prompts, contentsOf(join(home, "sessions"))]);
    const values = [KEY, PHRASE, githubToken, madeUp("variable"), madeUp("typed")];
    expect(values.filter((value) => all.includes(value))).toEqual([madeUp("typed")]);
  },
);
