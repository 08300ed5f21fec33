import { readFileSync } from "node:fs";

const args = process.argv.slice(2);
const file = args.find((arg) => !arg.startsWith("--"));
const lines = readFileSync(file, "utf8").split("\n").filter(Boolean).sort();
if (args.includes("--reverse")) lines.reverse();
for (const line of lines) console.log(line);
