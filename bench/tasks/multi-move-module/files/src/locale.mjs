export const SYMBOL = "$";
