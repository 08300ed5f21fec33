import { expect, test } from "vitest";
import { conversation } from "./conversation.js";
import { gatedEngine, serveEngine, user } from "./support.js";

const PATIENCE = { timeout: 20_000 };

async function serving(parallel, change = (engine) => engine, options = {}) {
  const { engine, open } = gatedEngine(parallel);
  open();
  return serveEngine(change(engine), options);
}

test("conversations that take turns each return to their own cache", async () => {
  const { ask } = await serving(3);
  const talks = ["A", "B", "C"].map(() => conversation(ask, "The same instructions."));
  for (const order of ["012", "201", "110", "021"]) {
    for (const index of order) expect(await talks[index].say(`I am ${index}.`)).toBe(0);
  }
});

test("side requests, however many, leave the main conversation alone", async () => {
  const { ask } = await serving(2);
  const main = conversation(ask, "Instructions. ".repeat(5));
  for (let turn = 0; turn < 3; turn++) {
    expect(await main.say(`Step ${turn}.`)).toBe(0);
    for (let side = 0; side < 4; side++) await ask({ messages: [user(`A title for ${turn} and ${side}.`)] });
    const summary = await ask({ messages: [...main.messages, user("Sum it up.")] });
    expect(summary.usage.prompt_tokens - summary.usage.prompt_tokens_details.cached_tokens).toBeLessThan(100);
  }
});

test("a large conversation that has ended gives way to small ones in the end", async () => {
  const { ask } = await serving(2);
  await conversation(ask, "Long. ".repeat(100)).say("Hi.");
  const talks = ["A", "B"].map((name) => conversation(ask, name));
  for (let turn = 0; turn < 6; turn++) for (const talk of talks) await talk.say("More.");
  for (const talk of talks) expect(await talk.say("More.")).toBe(0);
});

test("a long conversation waits for its own cache, where a new one starts at once", async () => {
  const { engine, open } = gatedEngine(3);
  open();
  let hold = Promise.resolve();
  let release = () => {};
  async function* generate(request) {
    await hold;
    yield* engine.generate(request);
  }
  const { ask, inFlight } = await serveEngine({ ...engine, generate });
  const main = conversation(ask, "Long. ".repeat(500));
  await main.say("Hi.");
  hold = new Promise((resolve) => {
    release = resolve;
  });
  const side = ask({ messages: [...main.messages, user("Suggest the next message.")] });
  await expect.poll(inFlight, PATIENCE).toBe(1);
  const next = main.say("More.");
  await expect.poll(inFlight, PATIENCE).toBe(2);
  await ask();
  release();
  expect([await next, (await side).choices.length]).toEqual([0, 1]);
});

test("a prompt too long for a fork goes to the model itself", async () => {
  const small = (engine) => ({
    ...engine,
    fork: async () => ({ ...(await engine.fork()), info: { ...engine.info, contextSize: 2048 } }),
  });
  const { ask } = await serving(2, small);
  for (const letter of "abc")
    expect((await ask({ messages: [user(letter.repeat(3000))] })).choices[0].finish_reason).toBe("stop");
});

test.each([
  [undefined, 1],
  [1, 0],
])("where no fork can be had, all share the model (--parallel %s)", async (parallel, warnings) => {
  const failing = (engine) => ({ ...engine, fork: () => Promise.reject(new Error("No memory.")) });
  const { ask, events } = await serving(4, failing, { parallel });
  const answers = await Promise.all(["a", "b", "c"].map((word) => ask({ messages: [user(`<<${word}>>`)] })));
  expect(answers.map(({ choices }) => choices[0].message.content)).toEqual(["a", "b", "c"]);
  expect(events.filter(({ type }) => type === "notice")).toHaveLength(warnings);
});
