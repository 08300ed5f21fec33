export function createCache(fetch) {
  const entries = new Map();
  return {
    async get(key) {
      if (!entries.has(key)) {
        const entry = fetch(key).catch((error) => {
          if (entries.get(key) === entry) entries.delete(key);
          throw error;
        });
        entries.set(key, entry);
      }
      return entries.get(key);
    },
    forget(key) {
      entries.delete(key);
    },
  };
}
