/** What a call may change. */
export type Reach = { readonly type: "file"; readonly path: string } | { readonly type: "anything" };

/** Which of a step's later changes may rest on an earlier one that did not happen. */
export class HeldBack {
  readonly #paths = new Set<string>();
  #isAll = false;

  noteFailed(reach: Reach): void {
    if (reach.type === "file") this.#paths.add(reach.path);
    else this.#isAll = true;
  }

  /** A command may read any file, and a change to one file depends on no other. */
  holds(reach: Reach): boolean {
    return this.#isAll || (reach.type === "file" ? this.#paths.has(reach.path) : this.#paths.size > 0);
  }
}
