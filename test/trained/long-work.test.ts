import { expect, test } from "vitest";
import { curb, startCurb } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";
import { env, FLAGS, modelPath, transcriptOf } from "./support.js";

const MODEL = ["--model", modelPath, "--context", "4096"];

/** About 900 tokens, so that four of them pass what a context of 4,096 leaves for a prompt. */
function serviceFile(name, owner) {
  const limits = Array.from({ length: 100 }, (_, index) => `limit_${index} = ${index * 37} seconds\n`);
  return `[${name}]\n${limits.join("")}owner = ${owner}\n`;
}

test("a conversation over several files survives a kill and a compaction", async () => {
  const owners = Object.entries({ auth: "falcon", billing: "heron", mail: "osprey", search: "plover" });
  const cwd = tempFolder(Object.fromEntries(owners.map(([name, owner]) => [`${name}.ini`, serviceFile(name, owner)])));
  const replies = [];
  const events = [];
  for (const [name, owner] of owners) {
    const args = ["run", `Who is the owner in ${name}.ini?`, "--stdin", ...MODEL, "--thinking", "off", ...FLAGS];
    if (name !== "auth") args.push("--continue");
    const { child, done } = startCurb(args, { cwd, env, input: serviceFile(name, owner) });
    if (name === "billing")
      child.stdout.on("data", (chunk) => chunk.includes('"action_delta"') && child.kill("SIGKILL"));
    let turn = await done;
    if (name === "billing") {
      expect(turn.code).toBe(null);
      turn = await curb(["run", "--continue", "--thinking", "off", ...FLAGS], { cwd, env });
    }
    console.log(transcriptOf(turn.events));
    events.push(...turn.events);
    replies.push(turn.events.find(({ type }) => type === "reply")?.text.toLowerCase());
  }
  expect(events.some(({ type }) => type === "compaction")).toBe(true);
  expect(replies).toEqual(owners.map(([, owner]) => expect.stringContaining(owner)));
});

test("a task goes through delegate", async () => {
  const cwd = tempFolder({ "docs/release.md": "# Release\n\nThe next release is called Juniper.\n" });
  // A file that the task named would be shown to the parent.
  const task =
    "Use the delegate tool to have a helper find the next release's name in the docs. Then tell me the name.";
  const flags = [...MODEL, "--thinking", "off", "--subagent-thinking", "64", "--max-steps", "6", ...FLAGS];
  const { code, events } = await curb(["run", task, ...flags], { cwd, env });
  const usages = events.filter(({ type }) => type === "llm_completion");
  console.log(
    transcriptOf(events),
    usages.map(({ promptTokens, cachedTokens }) => `${cachedTokens}/${promptTokens}`),
  );

  expect(events.find(({ tool, ok }) => tool === "delegate" && ok)?.output).toContain("Juniper");
  expect([code, events.find(({ type }) => type === "reply").text]).toEqual([0, expect.stringContaining("Juniper")]);
});
