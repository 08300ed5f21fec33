export const NAME = "lantern";
export const VERSION = "1.4.2";
