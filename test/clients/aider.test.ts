import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readlinkSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { repository } from "../matrix/repositories.js";
import { javascript, jsonLines } from "../matrix/sets.js";
import { benchFolder } from "../matrix/support.js";

const MATRIX = fileURLToPath(new URL("../../bench/matrices/humanevalfix.json", import.meta.url));
const NET = "/proc/self/ns/net";
const hasAider = spawnSync("sh", ["-c", "command -v aider"]).status === 0;
const listing = (code) => `double.js\n\`\`\`\n${code}\n\`\`\`\n`;

/** Answers chat completions with these texts in turn, and keeps the requests. */
async function mockServer(answers) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url === "/props") return response.end('{"default_generation_settings": {"n_ctx": 32768}}');
    const content = answers[requests.push(await json(request)) - 1];
    const chunk = { object: "chat.completion.chunk", choices: [{ index: 0, delta: { content } }] };
    response.setHeader("content-type", "text/event-stream").end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

test.skipIf(!hasAider)("aider writes whole files until the task's test passes, with only loopback", async () => {
  const seen = '[Object.keys(require("os").networkInterfaces()), process.env.MY_KEY, require("fs").readlinkSync(NET)]';
  const spy = `const NET = "${NET}"\nthrow new Error("sees " + ${seen})`;
  const { requests, url } = await mockServer(["Hi", listing(spy), listing("exports.double = (n) => n * 2")]);
  const bench = benchFolder({ tasks: [], files: { "js.jsonl": jsonLines(javascript(80)) } });
  const flags = ["--matrix", MATRIX, "--tasks", "js.jsonl", "--draw", "1", "--arms", "aider", "--server", url];
  const { code, stderr } = await bench.run(flags, { MY_KEY: "made-up" });
  expect(code, stderr).toBe(0);
  expect(bench.cells()).toMatchObject([{ solved: true, reply: expect.stringContaining("whole edit format") }]);

  const [warmUp, first, second] = requests;
  expect(warmUp).toMatchObject({ max_tokens: 1, messages: expect.arrayContaining(first.messages.slice(0, 3)) });
  expect(first).toMatchObject({ seed: 1, chat_template_kwargs: { enable_thinking: false } });
  expect(JSON.stringify(first.messages)).toMatch(/READ ONLY.*test.js.*n \+ 2.*`node test.js` fails/);
  expect(second.messages.at(-1).content).toContain("sees lo,,net:[");
  expect(second.messages.at(-1).content).not.toContain(readlinkSync(NET));
});

test.skipIf(!hasAider)(
  "in a repository aider sees the failure and no file, and gets the one that it names",
  async () => {
    const { root, commit } = repository();
    commit("Start", { "double.js": "function double(n) { return n + 2 }\nmodule.exports = { double }\n" });
    const fixed = "exports.double = (n) => n * 2";
    commit("Multiply", {
      "double.js": fixed,
      "test/a.js": 'require("assert").equal(require("../double").double(3), 6)',
    });
    const change = `<<<<<<< SEARCH\nmodule.exports = { double }\n=======\n${fixed}\n>>>>>>> REPLACE`;
    const { requests, url } = await mockServer(["Hi", "Please add double.js to the chat.", listing(change)]);
    const matrix = readFileSync(join(dirname(MATRIX), "swesmith.json"), "utf8");
    const arm = JSON.parse(matrix.replaceAll("{matrix}", dirname(MATRIX))).arms.at(-1);
    const bench = benchFolder({ tasks: [], matrix: { arms: [arm] } });
    const { code, stderr } = await bench.run([
      "--from-git",
      "1",
      "--cwd",
      root,
      "--test",
      "node {files}",
      "--server",
      url,
    ]);
    expect(code, stderr).toBe(0);
    expect(bench.cells()).toMatchObject([
      { solved: true, reply: expect.stringMatching(/diff edit format.*Repo-map: using 1024/s) },
    ]);
    expect(requests[0].messages.slice(0, 5)).toEqual(requests[1].messages.slice(0, 5));
    const [, first, second] = requests.map(({ messages }) => JSON.stringify(messages));
    expect(first).toContain("double.js");
    expect(first).toContain("5 == 6");
    expect([first.includes("module.exports"), second.includes("module.exports")]).toEqual([false, true]);
  },
);
