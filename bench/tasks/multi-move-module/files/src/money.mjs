import { SYMBOL } from "./locale.mjs";

export const money = (cents) => SYMBOL + (cents / 100).toFixed(2);
