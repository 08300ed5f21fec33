import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { formatBytes } from "../../core/text.js";

const MB = 1024 * 1024;
export const MAX_MESSAGE_BYTES = 32 * MB;
/** A request has to be answered, which over HTTP takes a connection. */
const REQUEST_WEIGHT = 10;

/** So much at once, and then so much a second. */
class Allowance {
  #used = 0;
  #checkedAt = performance.now();

  constructor(
    private readonly burst: number,
    private readonly perSecond: number,
  ) {}

  admits(amount: number): boolean {
    const now = performance.now();
    this.#used = Math.max(this.#used - ((now - this.#checkedAt) / 1000) * this.perSecond, 0) + amount;
    this.#checkedAt = now;
    return this.#used <= this.burst;
  }

  renew(): void {
    this.#used = 0;
  }
}

/** Tells when a server sends more than any honest one would, valid or not. */
export class FloodGuard {
  readonly #messages = new Allowance(5000, 200);
  readonly #bytes = new Allowance(64 * MB, MB);
  #bytesSinceMessage = 0;

  constructor(private readonly onFlood: (reason: string) => void) {}

  /** Each call may bring a long answer, and much news of its progress. */
  noteSent(message: JSONRPCMessage): void {
    if (!("method" in message) || message.method !== "tools/call") return;
    this.#messages.renew();
    this.#bytes.renew();
  }

  noteBytes(count: number): void {
    this.#bytesSinceMessage += count;
    if (this.#bytesSinceMessage > MAX_MESSAGE_BYTES) {
      this.onFlood(`it sent over ${formatBytes(MAX_MESSAGE_BYTES)} with no MCP message`);
    } else if (!this.#bytes.admits(count)) this.onFlood("it sent a flood of data");
  }

  noteMessage(message: JSONRPCMessage): void {
    this.#bytesSinceMessage = 0;
    this.noteWork("method" in message && "id" in message ? REQUEST_WEIGHT : 1);
  }

  /** For what costs as much as a message without being one. */
  noteWork(weight = 1): void {
    if (!this.#messages.admits(weight)) this.onFlood("it sent a flood of messages");
  }
}
