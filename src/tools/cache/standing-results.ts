import { LRUCache } from "lru-cache";
import type { ToolCall, ToolResult } from "../../core/calls.js";
import { digestOf } from "../../core/text.js";
import { cacheKeyOf } from "./repeatable.js";

/** Holds no step number or time, so that the loop guard sees a repeat as one. */
export const UNCHANGED = "Unchanged since you last made this call. Use its result above.";
const MAX_CALLS = 1000;

/** The latest result of each call that stands in the prompt. */
export class StandingResults {
  readonly #digests = new LRUCache<string, string>({ max: MAX_CALLS });

  /** Records a result as shown. One that already is becomes a line, which spares a slow model reading it again. */
  show(call: ToolCall, result: ToolResult): ToolResult {
    const [key, digest] = [cacheKeyOf(call), digestOf(result.output)];
    const stands = this.#digests.get(key) === digest;
    this.#digests.set(key, digest);
    return stands && result.ok && result.output.length > UNCHANGED.length ? { ...result, output: UNCHANGED } : result;
  }

  clear(): void {
    this.#digests.clear();
  }
}
