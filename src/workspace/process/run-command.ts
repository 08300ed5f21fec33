import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Place } from "../place.js";
import { endWithProcess, stopGroup } from "./process-group.js";

/** A command that prints more than this is taken to be printing without end. */
export const MAX_PRINTED_CHARS = 32 * 1024 * 1024;
/** How long output may keep coming after the command ends, before a background process is assumed to hold the pipe. */
const DRAIN_MS = 300;

/** Models write bash. */
const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
/**
 * Node gives a child sockets, on which `> /dev/stderr` fails, so `cat` puts a real pipe between. The exit code comes
 * on descriptor 3, since a background process keeps `cat`, and with it this wrapper, alive.
 */
const WRAPPER = '{ "$0" -c -- "$1" 2>&1 3>&-; echo $? >&3; } | command -p cat -u';

export type Ending =
  | { readonly type: "exited"; readonly code: number; readonly leftRunning: boolean }
  | { readonly type: "timeout" | "flood" | "interrupted" | "killed" };

/** Runs a command in a process group of its own, with no terminal and no input. */
export async function runCommand(
  command: string,
  timeoutMs: number,
  { workspace, env, signal }: Place,
): Promise<{ output: string; ending: Ending }> {
  const child = spawn("/bin/sh", ["-c", WRAPPER, SHELL, command], {
    cwd: workspace,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  await once(child, "spawn");
  const group = child.pid as number;
  const [printed, status] = [child.stdio[1] as Socket, child.stdio[3] as Socket];
  endWithProcess(group);

  let chunks: string[] | undefined = [];
  let timer: NodeJS.Timeout | undefined;
  let interrupt = (): void => {};
  const ending = await new Promise<Ending>((end) => {
    let code: number | undefined;
    let printedChars = 0;
    timer = setTimeout(() => end({ type: "timeout" }), timeoutMs);
    interrupt = () => end({ type: "interrupted" });
    if (signal.aborted) interrupt();
    signal.addEventListener("abort", interrupt);
    printed.setEncoding("utf8").on("data", (chunk: string) => {
      chunks?.push(chunk);
      printedChars += chunk.length;
      if (printedChars <= MAX_PRINTED_CHARS) return;
      // Closing the pipe also stops a background process that floods it later.
      printed.destroy();
      end({ type: "flood" });
    });
    status.once("data", (line: Buffer) => {
      code = Number(line.toString());
      const exited = { type: "exited", code, leftRunning: true } as const;
      clearTimeout(timer);
      timer = setTimeout(() => end(exited), DRAIN_MS);
    });
    child.once("close", () =>
      end(code === undefined ? { type: "killed" } : { type: "exited", code, leftRunning: false }),
    );
  });
  clearTimeout(timer);
  signal.removeEventListener("abort", interrupt);

  if (ending.type !== "exited") await stopGroup(group);
  // The pipe stays drained, so a server in the background can go on logging, but it doesn't keep curb alive.
  for (const handle of [child, printed, status]) handle.unref();
  const output = chunks.join("");
  chunks = undefined;
  return { output, ending };
}
