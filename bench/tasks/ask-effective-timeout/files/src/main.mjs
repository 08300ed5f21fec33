import { settings } from "./settings.mjs";

export const client = { timeoutMs: settings.timeout * 1000 + settings.graceMs };
