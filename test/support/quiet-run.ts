// Run as a program, so that what native code prints can be seen: fails to load the model given, then uses a thinker.
import { rejects } from "node:assert/strict";
import { openLocalEngine } from "../../src/engines/local/open.js";
import { generateAll, openTestEngine } from "./engines.js";

await rejects(openLocalEngine({ modelPath: process.argv[2] ?? "", emit: () => {} }));
const engine = await openTestEngine("local", "gemma4");
await generateAll(engine);
await engine.dispose();
