import { expect, onTestFinished, test } from "vitest";
import { openTestEngine } from "../support/engines.js";
import { conversation } from "./conversation.js";
import { serveEngine, user } from "./support.js";

const SHORT = { max_tokens: 12 };
const INSTRUCTIONS = "Answer in few words. ".repeat(20);

async function serving(kind, slots) {
  const engine = await openTestEngine(kind, "qwen3", { slots, contextSize: 4096, peers: true });
  onTestFinished(() => engine.dispose());
  const inside = new Set();
  const most = { together: 0 };
  const watched = (lane) => ({
    info: lane.info,
    tokenize: (text, special) => lane.tokenize(text, special),
    dispose: () => lane.dispose(),
    fork: async (signal) => watched(await lane.fork(signal)),
    async *generate(request) {
      try {
        for await (const event of lane.generate(request)) {
          if (event.type === "text") most.together = Math.max(most.together, inside.add(request).size);
          yield event;
        }
      } finally {
        inside.delete(request);
      }
    },
  });
  return { ...(await serveEngine(watched(engine))), most };
}

test.each([
  ["local", undefined],
  ["server", 4],
  ["server", "auto"],
])("on the %s engine (slots: %s), four run together, and each keeps its cache", async (kind, slots) => {
  const { ask, most } = await serving(kind, slots);
  // The answer was cut, so it comes back as text, which may be read again.
  const expectKept = async (talk, words) => expect(await talk.say(words), words).toBeLessThan(20);
  const talks = [0, 1, 2].map(() => conversation(ask, INSTRUCTIONS, SHORT));
  for (const [round, order] of ["012", "201", "110"].entries()) {
    for (const index of order) await expectKept(talks[index], `${index} speaks in round ${round}, at some length.`);
    // Side requests: one on its own, and one that starts as the conversations do.
    await ask({ messages: [user(`A title for ${round}.`)], ...SHORT });
    await ask({ messages: [{ role: "system", content: INSTRUCTIONS }, user(`Sum up ${round}.`)], ...SHORT });
  }
  // In a shared pool, a request can take the slot of one that ends at that very moment.
  if (slots !== "auto")
    await Promise.all(talks.map((talk, index) => expectKept(talk, `${index} speaks with the others.`)));

  const thinkLong = (index) =>
    ask({ messages: [user(`Think of ${index}.`)], thinking_budget_tokens: 300, max_tokens: 700 });
  await Promise.all([0, 1, 2, 3, 4].map(thinkLong));
  expect(most.together).toBe(4);
});

test("on a server with one slot, a title does not cost the conversation its cache", async () => {
  const { ask } = await serving("server", 1);
  const main = conversation(ask, INSTRUCTIONS, SHORT);
  await main.say("Hi.");
  await ask({ messages: [user("A title.")], ...SHORT });
  expect(await main.say("More.")).toBeLessThan(20);
});
