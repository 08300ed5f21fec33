/** Lends each item to one taker at a time, in the order asked. */
export class Pool<Item> {
  private readonly free: Item[];
  private readonly waiting = new Set<(item: Item) => void>();

  constructor(items: readonly Item[]) {
    this.free = [...items];
  }

  async take(signal?: AbortSignal): Promise<Item> {
    signal?.throwIfAborted();
    if (this.free.length > 0) return this.free.shift() as Item;
    return new Promise((resolve, reject) => {
      const receive = (item: Item): void => {
        signal?.removeEventListener("abort", abort);
        resolve(item);
      };
      const abort = (): void => {
        this.waiting.delete(receive);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abort, { once: true });
      this.waiting.add(receive);
    });
  }

  giveBack(item: Item): void {
    const [next] = this.waiting;
    if (!next) this.free.unshift(item);
    else if (this.waiting.delete(next)) next(item);
  }
}
