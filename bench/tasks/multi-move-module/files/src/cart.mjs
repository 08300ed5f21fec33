import { money } from "./money.mjs";

export const total = (prices) => money(prices.reduce((a, b) => a + b, 0));
