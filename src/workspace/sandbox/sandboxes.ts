import type { SandboxOptions } from "./protocol.js";
import { Sandbox } from "./sandbox.js";

/** An agent's sandboxes, each started when it is first needed. The hosts that may be reached hold for a whole one. */
export class Sandboxes {
  readonly #started = new Map<boolean, Promise<Sandbox>>();
  readonly #closing = new AbortController();

  constructor(private readonly options: () => SandboxOptions) {}

  /** The one that the settings describe. */
  async working(): Promise<Sandbox> {
    return this.#start(this.options().hosts.length > 0);
  }

  /** One with no network. Where the settings name no host, it is the same one. */
  async offline(): Promise<Sandbox> {
    return this.#start(false);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([...this.#started.values()].map(async (sandbox) => (await sandbox).close()));
  }

  #start(online: boolean): Promise<Sandbox> {
    const known = this.#started.get(online);
    if (known) return known;
    const sandbox = Sandbox.start({ ...this.options(), ...(!online && { hosts: [] }) }, this.#closing.signal);
    this.#started.set(online, sandbox);
    // The user may install what was missing, and try again.
    sandbox.catch(() => this.#started.delete(online));
    return sandbox;
  }
}
