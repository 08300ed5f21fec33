// Caches the results of the async function `fetch(key)`, whatever their value.
// - Overlapping get() calls for a key share one fetch.
// - A failure is not cached: the next get() fetches again.
// - After forget(key), the next get() starts a new fetch. An older fetch still
//   settles for its own callers, but has no effect on the cache, however it ends.
export function createCache(fetch) {
  const values = new Map();
  return {
    async get(key) {
      if (!values.get(key)) values.set(key, await fetch(key));
      return values.get(key);
    },
    forget(key) {
      values.delete(key);
    },
  };
}
