import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { CLI, curb, PINNED, scriptedServer } from "../support/cli.js";
import { startLlamaServer } from "../support/llama-server.js";
import { callText as call } from "../support/scripted.js";
import { writeThinker } from "../support/thinker.js";
import { tempFolder } from "../support/workspace.js";

const server = await startLlamaServer({ modelPath: await writeThinker("qwen3") });
afterAll(() => server.stop());
const REPLY = call("reply", { text: "Fine." });

async function runProgram(command, args, scripts, cwd = tempFolder()) {
  const { url } = await scriptedServer(server, scripts);
  const env = { PATH: process.env.PATH, ...PINNED, CURB_HOME: tempFolder(), CURB_SERVER: url };
  return promisify(execFile)(command, args, { cwd, env }).catch((error) => error);
}
const example = (name, ...rest) =>
  runProgram(process.execPath, [fileURLToPath(new URL(`../../examples/${name}.mjs`, import.meta.url))], ...rest);
const piped = (line, scripts) =>
  runProgram("bash", ["-c", `curb() { "$0" "${CLI}" "$@" --thinking off; }; ${line}`, process.execPath], scripts);

test("the example of typed extraction", async () => {
  const { stdout } = await example("extract", ['Three.</think>{"item": "lamp", "quantity": 3, "urgent": true}']);
  expect(stdout).toBe("{ item: 'lamp', quantity: 3, urgent: true }\n");
});

test("the example of a support agent", async () => {
  expect((await example("support", [call("search", { order: 1042 }), "On Thursday."])).stdout).toBe("On Thursday.\n");
});

test("the example of a deny rule", async () => {
  const cwd = tempFolder();
  const scripts = [
    call("shell", { command: "touch ran" }),
    call("write", { path: "hello.txt", content: "Hi" }),
    "Done.",
  ];
  expect((await example("deny", scripts, cwd)).stdout).toMatch(/^shell: No commands.*\nwrite: Created.*\nDone.\n$/);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("piped input joins the task with --stdin, and gets a hint without", async () => {
  const { stdout } = await piped(
    `printf '\\xef\\xbb\\xbfa diff\\r\\n' | curb run Review --stdin; grep -rho '"text":"Review[^}]*' "$CURB_HOME"`,
    [REPLY],
  );
  expect(stdout).toContain('Review\\n\\nInput:\\n\\"\\"\\"\\na diff\\n');
  expect((await piped("echo a diff | curb run Review", [REPLY])).stderr).toContain("add --stdin");
});

test.runIf(existsSync("/dev/full"))("a reply that can't be written is a failure", async () => {
  expect(await piped("curb run Hi > /dev/full", [REPLY])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Cannot write"),
  });
});

test("a small model is guided to a fix, and exits 4 where it finds none", async () => {
  const fix = async (operator) => {
    const cwd = tempFolder({ "a.py": "def f(a):\n    return a - 1\n" });
    const { url } = await scriptedServer(server, [
      "edit",
      `\`\`\`python\ndef f(a):\n    return a ${operator} 1\n\`\`\``,
      ...(operator === "+" ? ["Fixed."] : [call("shell", { command: "false" }), call("reply", { text: "Fixed." })]),
    ]);
    const flags = ["--server", url, "--thinking", "off", "--yes", "--check", "grep -q + a.py", "--attempts", "1"];
    const { code, stderr } = await curb(["run", "Fix a.py.", ...flags], { cwd, env: { CURB_SCAFFOLD: "" } });
    expect(stderr).toMatch(code === 0 ? /Scaffold: guided.*Changed: a\.py\./s : /No file was changed/);
    return [code, readFileSync(join(cwd, "a.py"), "utf8").includes(operator)];
  };
  expect([await fix("+"), await fix("*")]).toEqual([
    [0, true],
    [4, false],
  ]);
});
