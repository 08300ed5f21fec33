import { Console } from "node:console";
import { Readable, Writable } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { serveAcp } from "../../acp/server.js";
import { openModel } from "../../assembly/open-model.js";
import { type Flags, sourcesFrom } from "../flags.js";
import { ProgressView } from "../output/progress-view.js";

export async function acp(flags: Flags, version: string, signal: AbortSignal): Promise<void> {
  const sources = sourcesFrom(flags);
  // Standard output is the protocol's alone, whatever a library prints.
  globalThis.console = new Console(process.stderr);
  if (process.stdin.isTTY) process.stderr.write("curb acp waits for an editor on standard input. Ctrl-C ends it.\n");
  const view = new ProgressView(process.stderr);
  const stream = ndJsonStream(
    Writable.toWeb(process.stdout),
    Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
  );
  try {
    await serveAcp(stream, { sources, first: flags, version, log: (event) => view.show(event), openModel }, signal);
  } finally {
    view.end();
    process.stdin.destroy();
  }
}
