import { messageOf } from "../../core/errors.js";
import { Host } from "./host.js";
import type { HelperAnswer, Request } from "./protocol.js";

const host = new Host();

process.on("message", async ({ id, name, args }: Request) => {
  const call = host[name] as (...args: unknown[]) => Promise<unknown>;
  const answer: HelperAnswer = await call.apply(host, args).then(
    (value) => ({ id, value }),
    (error: unknown) => ({ id, error: messageOf(error) }),
  );
  process.send?.(answer, () => {});
});

// The channel closes however curb ends, perhaps while this was still loading.
async function leave(): Promise<never> {
  await host.close().catch(() => {});
  // A start that was cut short leaves its bridge running. This process leads a group of its own, which holds that too.
  process.on("exit", () => process.kill(-process.pid, "SIGKILL"));
  process.exit();
}
if (!process.connected) await leave();
for (const event of ["disconnect", "SIGTERM"]) process.once(event, leave);
