import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { pathOutside } from "../process/trusted-path.js";

/** The commit that the workspace's repository is on. Undefined with no repository, no commit or no git. */
export function currentCommit(workspace: string): Promise<string | undefined> {
  const options = { cwd: workspace, env: { PATH: pathOutside([workspace]), HOME: process.env.HOME } };
  return promisify(execFile)("git", ["rev-parse", "--verify", "--quiet", "HEAD"], options).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  );
}
