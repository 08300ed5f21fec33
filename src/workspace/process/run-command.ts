import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Place } from "../place.js";
import { namedPaths } from "../sandbox/reach.js";
import { isSecret } from "../secrets.js";
import { quoted } from "./quote.js";
import { type Ending, MAX_PRINTED_CHARS, RunningCommand } from "./running-command.js";

/** How long output may keep coming after the command returns, before the rest counts as running in the background. */
const DRAIN_MS = 300;
/** With no job of the shell's own, what remains is mostly a helper on its way out, or a sandbox that is closing. */
const LINGER_MS = 1700;

export const HAS_SHELL = existsSync("/bin/sh");
/** Models write bash. */
const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
/**
 * Node gives a child sockets, on which `> /dev/stderr` fails, so `cat` puts a real pipe between. Reports come on
 * descriptor 9, which scripts seldom use. Background processes inherit it, so it closes when the last of them ends.
 */
const WRAPPER = 'exec 9>&3 3>&-; { "$0" -c -- "$1" 2>&1; echo "exited $?" >&9; } | command -p cat -u';
/** The shell stays for its background processes, since only their parent can learn how they end. */
const ON_EXIT = [
  '{ echo "returned $?"; set +euvx',
  '[ "$PWD" = "$curb_start" ] || echo moved',
  'for curb_job in $(jobs -pr); do echo waiting; wait "$curb_job"; echo "waited $?"; done; } 2>/dev/null >&9',
].join("; ");

/** Nobody is there to close an editor or a pager, or to type a password. */
const UNATTENDED = {
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  // Started by name, Vim would wait for keys on its stderr.
  VIMINIT: "autocmd VimEnter * cquit",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS: "false",
  SSH_ASKPASS_REQUIRE: "never",
  SUDO_ASKPASS: "false",
  GPG_TTY: undefined,
  DEBIAN_FRONTEND: "noninteractive",
  // Python trusts its cache by size and second, so it would run the old code after a quick edit.
  PYTHONDONTWRITEBYTECODE: "1",
  // On a pipe, Python would hold back what a job prints until it ends, and lose it if the job is killed.
  PYTHONUNBUFFERED: "1",
};

export interface RunCommandOptions {
  /** Hears the raw output until the call returns. */
  readonly onOutput?: (text: string) => void;
  /** Returns without waiting for the command. */
  readonly background?: boolean;
  /** More descriptors for the command to write to, each above 9. */
  readonly descriptors?: readonly number[];
}

export interface CommandResult {
  readonly output: string;
  readonly ending: Ending;
  /** The command left its shell in another folder. */
  readonly moved: boolean;
  /** What it wrote to each of the `descriptors`. It is not masked. */
  readonly written: readonly string[];
  /** What goes on in the background. It ends with this process at the latest. */
  readonly leftRunning?: RunningCommand;
}

/** Runs a command in a process group of its own, with no terminal and no input. */
export async function runCommand(
  command: string,
  timeoutMs: number,
  place: Place,
  { onOutput, background, descriptors = [] }: RunCommandOptions = {},
): Promise<CommandResult> {
  const child = await start(command, place, descriptors);
  const running = new RunningCommand(child, place.secrets);
  const collected = descriptors.map((descriptor) => collect(child.stdio.at(descriptor) as Socket));
  const { signal } = place;
  const returned = background || (await running.waitFor("return", timeoutMs, signal, onOutput));
  if (returned) await running.waitFor("end", DRAIN_MS, signal, onOutput);
  if (returned && !background && !running.hasJobs) await running.waitFor("end", LINGER_MS, signal, onOutput);
  if (signal.aborted || !returned) await running.stop(signal.aborted ? "interrupted" : "timeout");

  const { ending, moved, returnCode } = running;
  const output = running.takeOutput();
  const written = collected.map((chunks) => chunks.join(""));
  if (ending) return { output, ending, moved, written };
  return { output, ending: { type: "exited", code: returnCode ?? 0 }, moved, written, leftRunning: running };
}

/** Keeps the first chunks, and reads on so that the writer never waits. */
function collect(stream: Socket): string[] {
  const chunks: string[] = [];
  let chars = 0;
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    chars += chunk.length;
    if (chars <= MAX_PRINTED_CHARS) chunks.push(chunk);
  });
  stream.unref();
  return chunks;
}

async function start(
  command: string,
  { workspace, env, secrets, confine }: Place,
  descriptors: readonly number[],
): Promise<ChildProcess> {
  const piped = [1, 3, ...descriptors];
  secrets.watch((await namedPaths(command, workspace)).filter(isSecret));
  const script = `curb_start=$PWD; trap ${quoted(ON_EXIT)} EXIT; eval ${quoted(` ${command}`)}`;
  const child = spawn("/bin/sh", ["-c", WRAPPER, SHELL, (await confine?.(script)) ?? script], {
    cwd: workspace,
    env: { ...env, ...UNATTENDED },
    detached: true,
    stdio: Array.from({ length: Math.max(...piped) + 1 }, (_, at) => (piped.includes(at) ? "pipe" : "ignore")),
  });
  await once(child, "spawn");
  return child;
}
