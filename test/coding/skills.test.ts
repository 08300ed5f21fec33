import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { catalogOf } from "../../src/coding/skills/catalog.js";
import { findSkills } from "../../src/coding/skills/find-skills.js";
import { parseInvocation, skillMessage } from "../../src/coding/skills/invocation.js";
import { judge } from "../support/judge.js";
import { callText as call } from "../support/scripted.js";
import { tempFolder } from "../support/workspace.js";
import { coding } from "./support.js";

const text = (name, more = "", body = `Steps of ${name}.`) =>
  `---\nname: ${name}\ndescription: About ${name}.\n${more}---\n${body}\n`;
const skill = (name, content = text(name), root = ".agents") => ({ [`${root}/skills/${name}/SKILL.md`]: content });

async function find(files, home) {
  const warnings = [];
  const workspace = typeof files === "string" ? files : tempFolder(files);
  return { warnings, skills: await findSkills({ workspace, home }, (message) => warnings.push(message)) };
}

test("skills come from both folders of the workspace and the home folder, and the workspace's wins a name", async () => {
  const home = tempFolder({
    ...skill("a", text("a", "", "Home's.")),
    ...skill("c"),
    ...skill("d", text("d"), ".claude"),
  });
  const { skills, warnings } = await find({ ...skill("a"), ...skill("b", text("b"), ".claude") }, home);
  expect(skills.map(({ instructions }) => instructions)).toEqual([..."abcd"].map((name) => `Steps of ${name}.`));
  expect(warnings).toEqual([expect.stringContaining("has the same name")]);
});

test.each([
  ["a BOM and CRLF", `\ufeff${text("a").replaceAll("\n", "\r\n")}`, "About a."],
  ["no-break spaces", text("a").replaceAll(": ", ":\u00a0"), "About a."],
  ["the optional fields", text("a", "license: MIT\nmetadata:\n  version: 1.0\nallowed-tools: Read\n"), "About a."],
  ["a folded description", "---\nname: a\ndescription: >\n  One\n  two.\n---\nSteps of a.", "One two."],
  ["an unquoted colon", "---\nname: a\ndescription: Use when: always\n---\nSteps of a.", "Use when: always"],
  ["a hint that is not YAML", text("a", "argument-hint: [a] [b]\n"), "About a."],
  ["a colon in another field", text("a", "when_to_use: Triggers: a, b\ntools:\n- name: x\n"), "About a."],
  ["no name", "---\ndescription: 'It''s so.' # Note\n---\nSteps of a.", "It's so."],
  ["a title for a name", text("Release Notes", "", "Steps of a."), "About Release Notes."],
  ["no description", "---\nname: a\n---\n\nSteps of a.", "Steps of a."],
  ["an issue's number", "---\ndescription: Fixes #12,\n  and #13.\n# Note\n---\nSteps of a.", "Fixes #12, and #13."],
])("a skill with %s loads", async (_, content, description) => {
  expect(await find(skill("a", content))).toMatchObject({
    skills: [{ name: "a", description, instructions: "Steps of a." }],
    warnings: [],
  });
});

test.each([
  ["# No front matter", "must begin with"],
  ["---\nname: bad\n---\n", "no description"],
  [Buffer.from(`\ufeff${text("bad")}`, "utf16le"), "not UTF-8"],
  [text("bad", "", "x".repeat(300_000)), "over 256 KB"],
])("a broken skill costs only itself: %#", async (content, cause) => {
  const { skills, warnings } = await find({ ...skill("bad", content), ...skill("good") });
  expect([skills.map(({ name }) => name), warnings]).toEqual([["good"], [expect.stringContaining(cause)]]);
});

test("a link between the two folders is one skill, and one out of the workspace is left out", async () => {
  const workspace = tempFolder(skill("a"));
  mkdirSync(join(workspace, ".claude/skills"), { recursive: true });
  symlinkSync(join(workspace, ".agents/skills/a"), join(workspace, ".claude/skills/a"));
  symlinkSync(tempFolder({ "SKILL.md": text("b") }), join(workspace, ".claude/skills/b"));
  const { skills, warnings } = await find(workspace);
  expect([skills.length, warnings]).toEqual([1, [expect.stringContaining("leads out of the workspace")]]);
});

test("the list keeps to its limit, by cutting descriptions and then leaving skills out", () => {
  const many = Array.from({ length: 30 }, (_, at) => ({ name: `s${at}`, description: "word ".repeat(200) }));
  const warnings = [];
  const [roomy, tight] = [32_768, 4096].map((size) => catalogOf(many, size, (message) => warnings.push(message)));
  expect([roomy.listed.length, tight.listed.length]).toEqual([30, 8]);
  expect([roomy.text.length <= 8000, tight.text.length <= 1024]).toEqual([true, true]);
  expect(warnings).toEqual([expect.stringContaining("22 skills, from s8 on")]);
});

test("the prompt has names and descriptions only, and the grammar admits only those names", async () => {
  const files = { ...skill("deploy"), ...skill("private", text("private", "disable-model-invocation: true\n")) };
  const { run, prompt, requests } = await coding("light", [call("skill", { name: "deploy" }), "Done."], { files });
  await run();
  expect(prompt(0)).toContain("deploy: About deploy.");
  expect(prompt(0)).not.toMatch(/Steps of|About private/);
  expect(prompt(1)).toContain("Steps of deploy.");
  const admits = await judge(requests[0].grammar);
  expect(["deploy", "private", "nope"].map((name) => admits(call("skill", { name })))).toEqual([true, false, false]);
});

test("with no skill, there is no such tool", async () => {
  const { agent } = await coding("light", []);
  expect(agent.transcript.preamble.tools.map(({ name }) => name)).not.toContain("skill");
});

test("a skill grants nothing, and shows only its own files", async () => {
  const files = {
    ...skill("a", text("a", "allowed-tools: shell Bash\n")),
    ".agents/skills/a/references/more.md": "More.",
    ".agents/skills/a/.env": "K=1",
    "other.txt": "Other.",
  };
  const loads = ["references/more.md", ".env", "../../../other.txt"].map((file) => call("skill", { name: "a", file }));
  const steps = [call("skill", { name: "a" }), ...loads, call("shell", { command: "touch ran" }), "Done."];
  const { of } = await (await coding("light", steps, { files, yes: false })).run();
  expect(of("tool_result").map(({ output }) => output)).toEqual(
    ["Steps of a.", "More.", "secrets", "outside the skill's folder", "Refused"].map((part) =>
      expect.stringContaining(part),
    ),
  );
});

test("a long skill comes in pages that lose nothing", async () => {
  const lines = Array.from({ length: 3500 }, (_, at) => `Step ${at}.`);
  const summary = "Done:\n- a\nLearned:\n- b\nStill to do:\n- c\n";
  const files = skill("a", text("a", "", lines.join("\n")));
  const steps = [call("skill", { name: "a" }), call("skill", { name: "a", page: 2 }), summary, "Done."];
  const { of } = await (await coding("light", steps, { files })).run();
  expect(of("tool_result").flatMap(({ output }) => output.match(/^Step \d+\./gm))).toEqual(lines);
});

test("arguments fill the placeholder or follow the instructions, as plain text", () => {
  const message = (instructions) => skillMessage({ name: "a", instructions, folder: "/w/a" }, "$& $(date)", "/w");
  expect(message("Fix $ARGUMENTS now.")).toMatch(/relative to a\.\n\nFix \$& \$\(date\) now\.$/);
  expect(message("Fix it.")).toMatch(/Fix it\.\n\n\$& \$\(date\)$/);
});

test.each([
  ["True", true],
  ["yes # Not for the model.", true],
  ["False", false],
])("disable-model-invocation: %s", async (value, onlyByUser) => {
  const { skills } = await find(skill("a", text("a", `disable-model-invocation: ${value}\n`)));
  expect(skills).toMatchObject([{ onlyByUser }]);
});

test("skills and commands are found a folder deeper, and up to the repository's root", async () => {
  const root = tempFolder({
    ".git/HEAD": "",
    ".claude/skills/team/a/SKILL.md": text("a"),
    ".claude/commands/review.md": "\ufeff# Review a change\r\nBe strict.",
    ".claude/commands/._review.md": "\0",
    ".claude/commands/git/spec.plan.md": "---\ndescription: Plans.\nargument-hint: [a] [b]\n---\nPlan.",
    "web/.claude/commands/near.md": "Near.",
  });
  const { skills, warnings } = await find(join(root, "web"));
  expect(skills).toMatchObject([
    { name: "near" },
    { name: "a", onlyByUser: false },
    { name: "git:spec.plan", description: "Plans.", argumentHint: "[a] [b]", instructions: "Plan.", onlyByUser: true },
    { name: "review", description: "Review a change" },
  ]);
  expect(skills.map(({ name }) => parseInvocation(`/${name} x`).name)).toEqual(skills.map(({ name }) => name));
  expect(warnings).toEqual([]);
});

test.each([
  ["Fix $1 as $2.", '12 "a $1"', "Fix 12 as a $1."],
  ["Fix $1.", "12 at once", "Fix 12.\n\n12 at once"],
  ["Pay $10 or $1.50 to $1, $2.", "Ann", "Pay $10 or $1.50 to Ann, $2."],
  ["!`date` $ARGUMENTS", "a b", "!`date` a b"],
])("the command %s takes %s", (instructions, argument, message) => {
  expect(skillMessage({ name: "a", instructions }, argument, "/w")).toBe(message);
});
