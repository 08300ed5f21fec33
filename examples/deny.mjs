// A coding agent that may change files in the current folder, but run no command.
import { createAgent } from "curb-harness";

const agent = await createAgent({
  yes: true,
  thinking: "off",
  hooks: {
    beforeCall(call) {
      if (typeof call.args.command === "string") return { allow: false, reason: "No commands. Use write or edit." };
    },
  },
});
try {
  for await (const event of agent.run(process.argv[2] ?? "Create hello.txt with a greeting in it.")) {
    if (event.type === "tool_result") console.log(`${event.tool}: ${event.output}`);
    if (event.type === "reply") console.log(event.text);
    if (event.type === "turn_finished" && event.error) throw new Error(event.error);
  }
} finally {
  await agent.dispose();
}
