import { readFileSync } from "node:fs";

const load = (name) => JSON.parse(readFileSync(`config/${name}.json`, "utf8"));

export const settings = { ...load("default"), ...load(process.env.STAGE ?? "production") };
if (process.env.APP_TIMEOUT) settings.timeout = Number(process.env.APP_TIMEOUT);
