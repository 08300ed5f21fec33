/** A generator's events, each replaced by some or none, and then its result. Leaving early closes it. */
export async function* mapEvents<From, To, Result>(
  events: AsyncGenerator<From, Result>,
  replace: (event: From) => readonly To[],
): AsyncGenerator<To, Result> {
  let result!: Result;
  async function* all(): AsyncGenerator<From> {
    result = yield* events;
  }
  for await (const event of all()) yield* replace(event);
  return result;
}
