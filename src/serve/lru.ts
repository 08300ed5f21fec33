/** Drops what was used longest ago, once the weights add up to more than `capacity`. */
export class Lru<Value> {
  readonly #items = new Map<string, { readonly value: Value; readonly weight: number }>();
  #total = 0;

  constructor(private readonly capacity: number) {}

  get(key: string): Value | undefined {
    const item = this.#items.get(key);
    if (item) this.set(key, item.value, item.weight);
    return item?.value;
  }

  set(key: string, value: Value, weight: number = 1): void {
    this.delete(key);
    this.#items.set(key, { value, weight });
    this.#total += weight;
    for (const oldest of this.#items.keys()) {
      if (this.#total <= this.capacity) break;
      this.delete(oldest);
    }
  }

  delete(key: string): void {
    this.#total -= this.#items.get(key)?.weight ?? 0;
    this.#items.delete(key);
  }
}
