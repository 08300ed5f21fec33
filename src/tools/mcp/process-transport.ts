import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ReadBuffer, STDIO_DEFAULT_MAX_BUFFER_SIZE } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { ToolError } from "../../core/errors.js";
import { jsonText } from "../../core/json.js";
import { formatBytes } from "../../core/text.js";
import { endWithProcess, stopGroup } from "../../workspace/process/process-group.js";
import { MAX_PRINTED_CHARS } from "../../workspace/process/running-command.js";
import { unlessAborted } from "../interruption.js";
import type { ResolvedSettings } from "./settings.js";

/** Leaves a watcher on descriptor 3, which closes however curb ends, SIGKILL included. It then ends the group. */
const WRAPPER = `( { read -r _ <&3; trap '' TERM; kill 0; sleep 1; kill -9 0; } >/dev/null 2>&1 & ); exec "$@" 3<&-`;
/** How long a server has to end by itself once its input is closed. */
const EXIT_MS = 1000;
const KEPT_STDERR_CHARS = 4000;
const MAX_STRAY_LINES = 1000;

/**
 * MCP over a program's standard streams. The SDK's own transport leaves the program in curb's process group, where
 * Ctrl-C kills it, and stops only the process that it started, which is often just `npx`.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  #child?: ChildProcessWithoutNullStreams;
  #closing?: Promise<void>;
  #ending?: () => string;
  #stderr = "";
  #sinceMessage = { bytes: 0, strayLines: 0 };
  readonly #buffer = new ReadBuffer();

  constructor(private readonly settings: ResolvedSettings) {}

  /** Why the program is gone, unless it still runs or was asked to stop. */
  get ending(): string | undefined {
    return this.#ending?.();
  }

  async start(): Promise<void> {
    const { command = "", args = [], env, cwd } = this.settings;
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`its "cwd", ${cwd}, is not a folder`);
    const child = spawn("/bin/sh", ["-c", WRAPPER, "sh", command, ...args], {
      cwd,
      env: { ...getDefaultEnvironment(), ...env },
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    if (child.pid !== undefined) {
      this.#child = child;
      endWithProcess(child.pid);
    }
    await once(child, "spawn");
    // A broken pipe means that the program has gone, which "exit" reports.
    for (const stream of child.stdio) stream?.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#read(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR_CHARS);
      this.#count(text.length);
    });
    child.once("exit", (code, signal) => {
      this.#fail(() => `${signal ? `it was killed by ${signal}` : `it exited with code ${code}`}${this.#lastWords()}`);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(`${jsonText(message)}\n`);
  }

  close(): Promise<void> {
    this.#closing ??= this.#stop();
    return this.#closing;
  }

  async #stop(): Promise<void> {
    const child = this.#child;
    if (child) {
      child.stdin.end();
      const running = child.exitCode === null && child.signalCode === null;
      if (running) await unlessAborted(once(child, "exit"), AbortSignal.timeout(EXIT_MS)).catch(() => {});
      await stopGroup(child.pid as number);
      for (const stream of child.stdio) stream?.destroy();
    }
    this.onclose?.();
  }

  #read(chunk: Buffer): void {
    this.#count(chunk.length);
    try {
      this.#buffer.append(chunk);
    } catch {
      this.onerror?.(new ToolError(`The result is over ${formatBytes(STDIO_DEFAULT_MAX_BUFFER_SIZE)}. Ask for less.`));
    }
    while (this.#sinceMessage.strayLines < MAX_STRAY_LINES) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.#sinceMessage = { bytes: 0, strayLines: 0 };
        this.onmessage?.(message);
      } catch {
        // Servers do print a banner or a log line here.
        this.#sinceMessage.strayLines++;
      }
    }
    this.#fail(() => `it printed ${MAX_STRAY_LINES} lines that are not MCP`);
  }

  #count(bytes: number): void {
    this.#sinceMessage.bytes += bytes;
    if (this.#sinceMessage.bytes <= MAX_PRINTED_CHARS) return;
    this.#fail(() => `it printed over ${formatBytes(MAX_PRINTED_CHARS)} with no MCP message`);
  }

  /** The reason is worded later, since the last of stderr can arrive after the exit. */
  #fail(ending: () => string): void {
    if (this.#closing) return;
    this.#ending = ending;
    void this.close();
  }

  #lastWords(): string {
    const lines = this.#stderr.trim().split("\n");
    const line = lines.findLast((each) => /^[\w.]*(error|exception)\b/i.test(each)) ?? lines.at(-1);
    return line ? ` (${line.trim()})` : "";
  }
}
