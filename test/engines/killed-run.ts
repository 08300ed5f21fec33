// Run as a process: takes two steps, prints the next prompt, and is killed while it generates from that.
import { writeSync } from "node:fs";
import { SYSTEM, Talk } from "../support/engine-steps.js";
import { openTestEngine, testRequest } from "../support/engines.js";

const engine = await openTestEngine("local", "qwen3", JSON.parse(process.argv[2] ?? "{}"));
const talk = new Talk(1, 600);
await talk.step(engine, { maxTokens: 150 });
await talk.step(engine, { maxTokens: 400 });
writeSync(1, JSON.stringify(talk));
for await (const { type } of engine.generate(testRequest({ prompt: talk.prompt, sharedPrefix: SYSTEM.length }))) {
  if (type === "text") process.kill(process.pid, "SIGKILL");
}
