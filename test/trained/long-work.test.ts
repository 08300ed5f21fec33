import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { curb, startCurb } from "../support/cli.js";
import { tempFolder } from "../support/workspace.js";
import { env, FLAGS, modelPath, transcriptOf } from "./support.js";

const MODEL = ["--model", modelPath, "--context", "4096"];

/** About 750 tokens, so that three of them pass what a context of 4,096 leaves for a prompt. */
function serviceFile(name) {
  const routes = Array.from({ length: 56 }, (_, index) => `route_${index} = /${name}/v1/item${index}\n`);
  return `[${name}]\n${routes.join("")}status = draft\n`;
}

test("a task over several files survives a compaction and a kill", async () => {
  const names = ["auth", "billing", "mail"];
  const cwd = tempFolder(Object.fromEntries(names.map((name) => [`${name}.ini`, serviceFile(name)])));
  const task =
    'In each of auth.ini, billing.ini and mail.ini: read the file, then change "status = draft" to "status = live".';
  const { child, done } = startCurb(["run", task, ...MODEL, "--thinking", "128", "--max-steps", "14", ...FLAGS], {
    cwd,
    env,
  });
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
    if (output.includes('"action_delta","step":3')) child.kill("SIGKILL");
  });
  const killed = await done;
  const resumed = await curb(["run", "--continue", "--max-steps", "14", ...FLAGS], { cwd, env });
  const { promptTokens, cachedTokens } = resumed.events.find(({ type }) => type === "llm_completion");
  console.log(
    `${transcriptOf(killed.events)}\nKilled. The resume had ${cachedTokens} of ${promptTokens} tokens cached.`,
  );
  console.log(transcriptOf(resumed.events));

  expect([killed.code, resumed.code]).toEqual([null, 0]);
  expect([...killed.events, ...resumed.events].some(({ type }) => type === "compaction")).toBe(true);
  for (const name of names) {
    expect(readFileSync(join(cwd, `${name}.ini`), "utf8")).toBe(serviceFile(name).replace("draft", "live"));
  }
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
