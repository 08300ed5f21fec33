import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import glob from "fast-glob";
import { onTestFinished } from "vitest";
import { callText } from "../support/call-text.js";

export const shell = (command) => callText("shell", { command });
export const write = (path, content) => callText("write", { path, content });
export const reply = (text) => callText("reply", { text });

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" });
}

export function commitAll(cwd) {
  for (const args of [["init"], ["add", "-A"], ["commit", "-m", "First"]]) git(cwd, ...args);
}

/** Every file's bytes, by its path. */
export function contentsOf(cwd) {
  const names = glob.sync("**", { cwd, dot: true, followSymbolicLinks: false });
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(cwd, name), "latin1")]));
}

/** A server on loopback that counts its connections. */
export async function loopbackServer() {
  const server = createServer((_, response) => response.end("reached"));
  const seen = { connections: 0 };
  server.on("connection", () => seen.connections++);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  return Object.assign(seen, { host: `127.0.0.1:${server.address().port}` });
}
