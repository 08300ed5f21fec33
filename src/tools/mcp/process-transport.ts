import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { finished } from "node:stream/promises";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ReadBuffer, STDIO_DEFAULT_MAX_BUFFER_SIZE } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { ToolError } from "../../core/errors.js";
import { unlessAborted } from "../../core/interruption.js";
import { jsonText } from "../../core/json.js";
import { formatBytes } from "../../core/text.js";
import { endWithProcess, stopGroup } from "../../workspace/process/process-group.js";
import { FloodGuard, MAX_MESSAGE_BYTES } from "./flood-guard.js";
import type { ResolvedSettings } from "./settings.js";

/** The shell says plainly when there is no such program. */
const WRAPPER = 'exec "$@"';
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
  #strayLines = 0;
  readonly #guard = new FloodGuard((reason) => this.#drop(reason));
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
      this.#guard.noteBytes(text.length);
    });
    child.once("exit", (code, signal) => {
      this.#fail(() => `${signal ? `it was killed by ${signal}` : `it exited with code ${code}`}${this.#lastWords()}`);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#guard.noteSent(message);
    if ((this.#child?.stdin.writableLength ?? 0) > MAX_MESSAGE_BYTES) this.#drop("it does not read its input");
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
      // Its last words may still be in the pipe.
      await finished(child.stderr, { signal: AbortSignal.timeout(EXIT_MS) }).catch(() => {});
      for (const stream of child.stdio) stream?.destroy();
    }
    this.onclose?.();
  }

  #read(chunk: Buffer): void {
    this.#guard.noteBytes(chunk.length);
    try {
      this.#buffer.append(chunk);
    } catch {
      this.onerror?.(new ToolError(`The result is over ${formatBytes(STDIO_DEFAULT_MAX_BUFFER_SIZE)}. Ask for less.`));
    }
    while (this.#strayLines < MAX_STRAY_LINES) {
      try {
        const message = this.#buffer.readMessage();
        if (!message || this.#child?.stdout.destroyed) return;
        this.#strayLines = 0;
        this.#guard.noteMessage(message);
        this.onmessage?.(message);
      } catch {
        // Servers do print a banner or a log line here.
        this.#strayLines++;
        this.#guard.noteWork();
      }
    }
    this.#drop(`it printed ${MAX_STRAY_LINES} lines that are not MCP`);
  }

  #drop(reason: string): void {
    this.#fail(() => reason);
    this.#child?.stdout.destroy();
    this.#child?.stderr.destroy();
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
