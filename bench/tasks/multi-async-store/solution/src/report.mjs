import { count } from "./stock.mjs";

const counts = (db, skus) => Promise.all(skus.map(async (sku) => [sku, await count(db, sku)]));

export const total = async (db, skus) => (await counts(db, skus)).reduce((sum, [, n]) => sum + n, 0);
export const scarcestFirst = async (db, skus) => (await counts(db, skus)).sort((a, b) => a[1] - b[1]).map(([sku]) => sku);
