import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { environmentOutside } from "../../workspace/process/trusted-path.js";
import type { ToolContext } from "../tool.js";

const TIME_LIMIT_MS = 5000;
/** Otherwise sqz answers with references to output that it saw before, even in another session, and with symbols. */
const SELF_CONTAINED = { SQZ_NO_DEDUP: "1", SQZ_NO_ABBREV: "1" };

/** What `sqz` makes of a command's output, or nothing when it is missing, fails or is too slow. */
export async function compressWithSqz(
  text: string,
  command: string,
  { workspace, env, signal }: ToolContext,
): Promise<string | undefined> {
  const running = promisify(execFile)("sqz", ["compress", "--cmd", command], {
    env: { ...environmentOutside([workspace], env), ...SELF_CONTAINED },
    signal,
    timeout: TIME_LIMIT_MS,
    killSignal: "SIGKILL",
    maxBuffer: Buffer.byteLength(text) + 64 * 1024,
  });
  // If it exits without reading, its exit code tells more than the broken pipe.
  running.child.stdin?.on("error", () => {}).end(`${text}\n`);
  return running.then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}
