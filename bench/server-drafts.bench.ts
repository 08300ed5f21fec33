/** Usage: npx tsx bench/server-drafts.bench.ts MODEL PLAIN_URL DRAFTING_URL... All the servers must serve MODEL. */

import { openServerEngine } from "../src/engines/server/open.js";
import { type Arm, compareOnSteps } from "./greedy-steps.js";

const urls = process.argv.slice(3);
if (urls.length < 2) throw new Error("Give a model, the URL of a server that doesn't draft, and one that does.");

const arms: Record<string, Arm> = {};
for (const url of urls) arms[url] = { engine: await openServerEngine({ url, emit: () => {} }) };
await compareOnSteps(arms);
await Promise.all(Object.values(arms).map(({ engine }) => engine.dispose()));
