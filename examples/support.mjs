// A support agent: its own prompt, tools and history, and nothing about code.
import { createAgent, defineTool } from "curb-harness";
import { z } from "zod";

const ORDERS = new Map([[1042, "Shipped on Monday, due on Thursday."]]);

const search = defineTool({
  name: "search",
  description: "Look up an order by its number.",
  schema: z.object({ order: z.int() }),
  effects: "read",
  run: ({ order }) => ORDERS.get(order) ?? "There is no such order.",
});

const agent = await createAgent({
  system: "You answer the customers of a lamp shop. Look an order up before you speak of it.",
  builtinTools: [],
  tools: [search],
  messages: [
    { role: "user", content: "Where is my lamp?" },
    { role: "assistant", content: "What is your order's number?" },
  ],
  thinking: "off",
});
try {
  for await (const event of agent.run("It is 1042.")) {
    if (event.type === "prose_delta") process.stdout.write(event.text);
    if (event.type === "turn_finished") console.log(event.error ?? "");
  }
} finally {
  await agent.dispose();
}
