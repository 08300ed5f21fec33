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
const leave = (): Promise<never> =>
  host.close().then(
    () => process.exit(),
    () => process.exit(1),
  );
if (!process.connected) await leave();
for (const event of ["disconnect", "SIGTERM"]) process.once(event, leave);
