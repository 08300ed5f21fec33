export function createDb(data) {
  const pause = () => new Promise((resolve) => setTimeout(resolve, 1));
  return {
    async get(key) {
      await pause();
      if (!(key in data)) throw new Error(`No such key: ${key}`);
      return data[key];
    },
    async set(key, value) {
      await pause();
      data[key] = value;
    },
  };
}
