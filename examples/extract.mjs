// Typed extraction: the grammar holds the reply to the schema, and Zod checks it.
import { createAgent } from "curb-harness";
import { z } from "zod";

const agent = await createAgent({
  system: "Extract the order from the message.",
  builtinTools: [],
  output: z.object({ item: z.string(), quantity: z.int().min(1), urgent: z.boolean() }),
  thinking: 64,
});
try {
  for await (const event of agent.run("Please send three desk lamps. We need them by tomorrow!")) {
    if (event.type === "reply") console.log(event.output);
    if (event.type === "turn_finished" && event.error) throw new Error(event.error);
  }
} finally {
  await agent.dispose();
}
