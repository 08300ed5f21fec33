import { type ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { CurbError, messageOf, ToolError } from "../../core/errors.js";
import { unlessAborted } from "../../core/interruption.js";
import { isInside } from "../files/paths.js";
import { withoutCredentials } from "../process/environment.js";
import { environmentOutside } from "../process/trusted-path.js";
import type { Findings, HelperAnswer, HelperWork, HostCalls, SandboxOptions } from "./protocol.js";

const HOST = new URL("../../../dist/workspace/sandbox/main.js", import.meta.url);
const ENDED = "its host process has ended";

export interface Confined {
  /** For bash, in the workspace. */
  readonly line: string;
  /** Call it once, when the line has returned. */
  finish(): Promise<Findings>;
}

/**
 * The sandbox library keeps one policy for a whole process, takes over its signals, and puts placeholder files in its
 * working folder. So each sandbox has a host process of its own, which also cleans up when curb is killed.
 */
export class Sandbox {
  readonly #host: ChildProcess;
  readonly #ended: Promise<unknown>;
  readonly #waiting = new Map<number, (answer: HelperAnswer) => void>();
  readonly #writable: readonly string[];
  readonly #variables: readonly string[];
  #calls = 0;

  private constructor({ workspace, folders, variables = [] }: SandboxOptions) {
    this.#variables = variables;
    this.#writable = [workspace, ...folders];
    const env = environmentOutside(this.#writable, process.env);
    // Detached, so that Ctrl-C at the terminal doesn't reach it.
    this.#host = fork(HOST, { env, execArgv: [], detached: true, stdio: ["ignore", "ignore", "ignore", "ipc"] });
    this.#host.on("message", (answer: HelperAnswer) => this.#waiting.get(answer.id)?.(answer));
    this.#ended = once(this.#host, "exit").catch(() => undefined);
    this.#ended.then(() => {
      for (const [id, settle] of this.#waiting) settle({ id, error: ENDED });
    });
  }

  /** Returns once a command has run in it. */
  static async start(options: SandboxOptions, signal: AbortSignal = new AbortController().signal): Promise<Sandbox> {
    signal.throwIfAborted();
    const sandbox = new Sandbox(options);
    try {
      await unlessAborted(sandbox.#call("start", options), signal);
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw new CurbError(`The sandbox can't start: ${messageOf(error)}`);
    }
  }

  /** Whether the path lies where commands may write, but for what is protected. */
  opens(path: string): boolean {
    return this.#writable.some((folder) => isInside(folder, path));
  }

  /** For the shell that runs a confined line, which starts outside and hands its variables on. */
  outerEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    return environmentOutside(this.#writable, withoutCredentials(env, this.#variables));
  }

  async confine(work: HelperWork): Promise<Confined> {
    const key = randomUUID();
    const line = await this.#call("wrap", key, work).catch((error: unknown) => {
      throw new ToolError(`Not run: the sandbox failed (${messageOf(error)}). Do not retry; tell the user.`);
    });
    return { line, finish: () => this.#call("finish", key) };
  }

  async close(): Promise<void> {
    this.#host.ref();
    if (this.#host.connected) this.#host.disconnect();
    await this.#ended;
  }

  async #call<Name extends keyof HostCalls>(
    name: Name,
    ...args: Parameters<HostCalls[Name]>
  ): Promise<Awaited<ReturnType<HostCalls[Name]>>> {
    const id = this.#calls++;
    const { value, error } = await new Promise<HelperAnswer>((settle) => {
      this.#waiting.set(id, settle);
      this.#holdProcess();
      this.#host.send({ id, name, args }, (unsent) => unsent && settle({ id, error: ENDED }));
    });
    this.#waiting.delete(id);
    this.#holdProcess();
    if (error !== undefined) throw new Error(error);
    return value as Awaited<ReturnType<HostCalls[Name]>>;
  }

  /** An idle sandbox doesn't keep curb alive. */
  #holdProcess(): void {
    const busy = this.#waiting.size > 0 || !this.#host.connected;
    for (const handle of [this.#host, this.#host.channel]) handle?.[busy ? "ref" : "unref"]();
  }
}
