import { count } from "./stock.mjs";

export const total = (db, skus) => skus.reduce((sum, sku) => sum + count(db, sku), 0);
export const scarcestFirst = (db, skus) => [...skus].sort((a, b) => count(db, a) - count(db, b));
