// An MCP server on stdio that misbehaves as its first argument says. It writes its process ids to its second.
import { spawn } from "node:child_process";
import { appendFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

const [mode, pidFile] = process.argv.slice(2);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const tool = (name, inputSchema = { type: "object" }) => ({ name, inputSchema, annotations: { readOnlyHint: true } });
const text = (words) => ({ content: [{ type: "text", text: words }] });
const flood = (stream, chunk) => stream.write(chunk, () => setImmediate(flood, stream, chunk));
const cancelled = [];

const CALLS = {
  echo: (args) => text(JSON.stringify(args)),
  env: () => text(JSON.stringify({ ...process.env, cwd: process.cwd() })),
  cancelled: () => text(JSON.stringify(cancelled)),
  hang: () => undefined,
  flood: ({ message }) => void flood(process.stdout, `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`.repeat(500)),
  chatty: () => {
    for (let at = 0; at < 3000; at++) send({ method: "notifications/message", params: { level: "info", data: at } });
    return text("done");
  },
  die: () => process.exit(3),
  fail: () => ({ ...text("No such thing."), isError: true }),
  long: ({ chars }) => text(`${"0123456789\n".repeat(chars / 10)}`),
  media: () => ({
    content: [
      { type: "text", text: "A chart:" },
      { type: "image", mimeType: "image/png", data: Buffer.alloc(2048).toString("base64") },
      { type: "resource", resource: { uri: "file:///a.txt", text: "inside" } },
      { type: "resource_link", uri: "file:///b.pdf" },
      { type: "hologram" },
    ],
  }),
};
const BROKEN = [
  tool("echo"),
  tool("echo"),
  tool("bad", { type: "object", properties: { a: { type: "text" } } }),
  tool("lost", { type: "object", properties: { a: { $ref: "#/nowhere" } } }),
  tool("n".repeat(70)),
  tool('say "hi"/now'),
  { name: "bare" },
  null,
];

appendFileSync(pidFile, `${process.pid}\n`);
if (mode === "stubborn" || mode === "silent") {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
  appendFileSync(pidFile, `${spawn("sleep", ["100"]).pid}\n`);
}
if (mode === "crash") {
  writeSync(2, `Error: the key ${process.env.API_KEY} is wrong\n    at main\n`);
  process.exit(1);
}
if (mode === "stderr") flood(process.stderr, "x".repeat(1 << 20));
if (mode === "stdout") flood(process.stdout, "log\n".repeat(1000));
console.log("A banner.");

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (["silent", "stderr", "stdout"].includes(mode)) continue;
  if (method === "notifications/cancelled") cancelled.push(params.requestId);
  const result = {
    initialize: () => ({ ...params, capabilities: { tools: {} }, serverInfo: { name: "odd", version: "1" } }),
    "tools/list": () => {
      if (mode === "pages") return { tools: [], nextCursor: `${id}` };
      if (mode === "broken") return { tools: BROKEN };
      const all = Object.keys(CALLS).map((name) => tool(name));
      return params.cursor ? { tools: all.slice(2) } : { tools: all.slice(0, 2), nextCursor: "rest" };
    },
    "tools/call": () => (CALLS[params.name] ?? (() => text(params.name)))(params.arguments),
  }[method]?.();
  if (result) send({ id, result });
}
