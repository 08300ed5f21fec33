import { take } from "./stock.mjs";

export async function fulfil(db, skus) {
  const missing = [];
  for (const sku of skus) if (!(await take(db, sku))) missing.push(sku);
  return missing;
}
