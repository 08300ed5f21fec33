import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Place } from "../place.js";
import { namedPaths } from "../sandbox/reach.js";
import { isSecret } from "../secrets.js";
import { quoted } from "./quote.js";
import { type Ending, RunningCommand } from "./running-command.js";

/** How long output may keep coming after the command returns, before the rest counts as running in the background. */
const DRAIN_MS = 300;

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
  'for curb_job in $(jobs -pr); do wait "$curb_job"; echo "waited $?"; done; } 2>/dev/null >&9',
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
};

export interface CommandOptions {
  /** Hears the raw output until the call returns. */
  readonly onOutput?: (text: string) => void;
  /** Returns without waiting for the command. */
  readonly background?: boolean;
}

export interface CommandResult {
  readonly output: string;
  readonly ending: Ending;
  /** The command left its shell in another folder. */
  readonly moved: boolean;
  /** What goes on in the background. It ends with this process at the latest. */
  readonly leftRunning?: RunningCommand;
}

/** Runs a command in a process group of its own, with no terminal and no input. */
export async function runCommand(
  command: string,
  timeoutMs: number,
  place: Place,
  { onOutput, background }: CommandOptions = {},
): Promise<CommandResult> {
  const running = await start(command, place);
  const { signal } = place;
  const returned = background || (await running.waitFor("return", timeoutMs, signal, onOutput));
  if (returned) await running.waitFor("end", DRAIN_MS, signal, onOutput);
  if (signal.aborted || !returned) await running.stop(signal.aborted ? "interrupted" : "timeout");

  const { ending, moved, returnCode } = running;
  const output = running.takeOutput();
  if (ending) return { output, ending, moved };
  return { output, ending: { type: "exited", code: returnCode ?? 0 }, moved, leftRunning: running };
}

async function start(command: string, { workspace, env, secrets, confine }: Place): Promise<RunningCommand> {
  secrets.watch((await namedPaths(command, workspace)).filter(isSecret));
  const script = `curb_start=$PWD; trap ${quoted(ON_EXIT)} EXIT; eval ${quoted(` ${command}`)}`;
  const child = spawn("/bin/sh", ["-c", WRAPPER, SHELL, (await confine?.(script)) ?? script], {
    cwd: workspace,
    env: { ...env, ...UNATTENDED },
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  await once(child, "spawn");
  return new RunningCommand(child, secrets);
}
