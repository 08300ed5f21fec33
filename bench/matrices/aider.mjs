// Runs aider, found through PATH, against a llama-server, in a network namespace where that server is all it can reach.
// Usage: node aider.mjs SERVER STATE_FOLDER SEED [PROMPT]. With no prompt it only warms the server's cache.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";

const MODEL = "openai/local";
/** The namespace has no other listener. */
const INNER_PORT = 8080;
const MAX_REPLY_TOKENS = 2048;
/** This is the default in aider's docs. With a large context it takes four times as much, which a CPU reads for minutes. */
const MAP_TOKENS = 1024;

const [self, server, state, seed, prompt] = process.argv.slice(1);
const warming = prompt === undefined;
const isRepository = existsSync(".git");
const socket = join(state, "server.sock");

async function relay(from, to) {
  const listener = createServer((client) => pipeline(client, connect(to), client, () => {}));
  await once(listener.listen(from), "listening");
}

async function runAndExit(program, args, options) {
  const [code] = await once(spawn(program, args, { stdio: ["ignore", 1, 2], ...options }), "exit").catch((error) => {
    console.error(`Cannot start ${program} (${error.message}): put it on PATH`);
    return [1];
  });
  process.exit(code ?? 1);
}

function save(name, content) {
  writeFileSync(join(state, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(state, name);
}

async function outside() {
  const { hostname, port } = new URL(server);
  rmSync(socket, { force: true });
  await relay({ path: socket }, { host: hostname.replace(/^\[|\]$/g, ""), port: port || 80 });
  const { PATH, BENCH_TEST = "", BENCH_SOURCES = "" } = process.env;
  const env = { PATH, BENCH_TEST, BENCH_SOURCES, HOME: state, LANG: "C.UTF-8", IN_NAMESPACE: "1" };
  const enter = [
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
    "sh",
  ];
  await runAndExit("unshare", [...enter, process.execPath, self, ...process.argv.slice(2)], { env });
}

/** Like curb, aider is given no file, and sees the test fail first. By itself it would test only after an edit. */
function repositoryFlags(test) {
  const flags = ["--no-auto-commits", "--no-dirty-commits", "--no-gitignore"];
  if (warming) return [...flags, "--map-tokens=0"];
  return [...flags, `--map-tokens=${MAP_TOKENS}`, ...(test ? [`--load=${save("commands.txt", "/test")}`] : [])];
}

function fileFlags() {
  if (warming) return ["--no-git"];
  const { BENCH_SOURCES: sources } = process.env;
  const files = readdirSync(".", { recursive: true }).filter((path) => statSync(path).isFile());
  const isEditable = (path) => !sources || sources.split("\n").includes(path);
  return ["--no-git", ...files.map((path) => `--${isEditable(path) ? "file" : "read"}=${path}`)];
}

/** aider's system prompt tells of the repository and the test command, so a warm-up needs those too. */
function taskFlags() {
  const { BENCH_TEST: test } = process.env;
  return [
    ...(isRepository ? repositoryFlags(test) : fileFlags()),
    ...(test ? [`--test-cmd=${test}`, "--auto-test"] : []),
    `--message-file=${save("message.md", prompt ?? "Hello.")}`,
  ];
}

async function inside() {
  await relay({ host: "127.0.0.1", port: INNER_PORT }, { path: socket });
  const url = `http://127.0.0.1:${INNER_PORT}`;
  const props = await fetch(`${url}/props`).catch(() => undefined);
  if (!props?.ok) {
    console.error(`${server} does not answer as a llama-server`);
    process.exit(1);
  }
  const context = (await props.json()).default_generation_settings.n_ctx;
  const metadata = { [MODEL]: { max_input_tokens: context, litellm_provider: "openai", mode: "chat" } };
  const request = {
    max_tokens: warming ? 1 : MAX_REPLY_TOKENS,
    seed: Number(seed),
    extra_body: { chat_template_kwargs: { enable_thinking: false } },
  };
  const flags = [
    `--model=${MODEL}`,
    // aider's docs advise whole files for weaker models, but a real package's files are longer than a reply may be.
    `--edit-format=${isRepository ? "diff" : "whole"}`,
    `--model-metadata-file=${save("metadata.json", metadata)}`,
    `--model-settings-file=${save("settings.yml", [{ name: MODEL, extra_params: request }])}`,
    `--chat-history-file=${join(state, "chat.md")}`,
    `--input-history-file=${join(state, "input.txt")}`,
    // Neither a summary of the chat nor a slow CPU may cost it time.
    `--max-chat-history-tokens=${context}`,
    "--timeout=86400",
    ..."--yes-always --no-pretty --no-fancy-input --no-detect-urls --no-analytics".split(" "),
    ..."--no-check-update --no-show-release-notes --no-show-model-warnings".split(" "),
  ];
  const env = { OPENAI_API_BASE: `${url}/v1`, OPENAI_API_KEY: "none", LITELLM_LOCAL_MODEL_COST_MAP: "True" };
  await runAndExit("aider", [...flags, ...taskFlags()], {
    env: { ...process.env, ...env, PYTHONUNBUFFERED: "1" },
  });
}

await (process.env.IN_NAMESPACE ? inside() : outside());
