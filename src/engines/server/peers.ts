import { unlessAborted } from "../../core/interruption.js";
import type { GenerateRequest } from "../engine.js";
import { commonPrefixLength } from "../request.js";
import type { ServerClient } from "./client.js";
import { ALIKE_SHARE, leaveInSlot, type Seat } from "./seat.js";

/** The server's prompt cache hands over a saved conversation of which a request keeps this much. */
const KEPT_SHARE = 0.25;
const FILLER_TOKENS = 100;

/** Steers conversations that are equals: any may run at any time, and each has a slot. `Slots` has the server's rules. */
export class Peers {
  private keepsIdleSlots: boolean | undefined;
  private probing: Promise<boolean> | undefined;
  private fillers = 0;

  constructor(private readonly client: ServerClient) {}

  /** The slot to pin the seat's request to, if any. `sentLast` is whether the latest request was this seat's too. */
  async slotFor(
    seat: Seat,
    others: readonly Seat[],
    request: GenerateRequest,
    sentLast: boolean,
  ): Promise<number | undefined> {
    const { prompt, signal } = request;
    this.keepsIdleSlots ??= await unlessAborted(this.probe(), signal);
    const hasSlot = seat.slot !== undefined && others.every(({ slot }) => slot !== seat.slot);
    if (this.keepsIdleSlots && hasSlot) return seat.slot;

    const common = ({ held = [] }: Seat): number => commonPrefixLength(held, prompt);
    const isAlike = (other: Seat): boolean =>
      common(other) > Math.min(prompt.length * ALIKE_SHARE, (other.held?.length ?? 0) * KEPT_SHARE);
    const rival = Math.max(0, ...others.filter(isAlike).map(common));
    // Left to itself, the server would take the other's cache for this prompt, and cut off the rest of it.
    if (common(seat) < rival / 2) return (await leaveInSlot(this.client, this.filler(), undefined, signal)).id_slot;
    const isAtHand = this.keepsIdleSlots || rival === 0 || (sentLast && common(seat) > rival);
    // This moves the other's out of its slot, so that the server looks in its prompt cache.
    if (!isAtHand) await leaveInSlot(this.client, this.filler(), undefined, signal);
    return undefined;
  }

  /** No route tells whether the slots share one pool. Comes before any conversation, which it could displace. */
  private probe(): Promise<boolean> {
    const ask = async (): Promise<boolean> => {
      const start = this.filler();
      const { id_slot: slot } = await leaveInSlot(this.client, start);
      await leaveInSlot(this.client, this.filler());
      return (await leaveInSlot(this.client, [...start, ...start], slot)).timings.cache_n > 0;
    };
    this.probing ??= ask().finally(() => {
      this.probing = undefined;
    });
    return this.probing;
  }

  /** A prompt that is like no other, so that it takes the slot that has been idle longest. */
  private filler(): number[] {
    return Array(2).fill(10 + (this.fillers++ % FILLER_TOKENS));
  }
}
