import { join } from "node:path";
import { claudeCodeEnvironment, codexSettings } from "../../src/serve/client-setups.js";
import { runClient } from "./run-client.js";

export const KEY = "made-up";

/** Each agent as `curb serve` says to set it up, and the calls with which it writes and reads a file. */
export const AGENTS = {
  "Claude Code": {
    run: (endpoint, task, { cwd, args = [], env = {} }) =>
      runClient("claude", ["--print", task, "--allowed-tools", "Read,Write,Edit", ...args], {
        cwd,
        env: { ...claudeCodeEnvironment(endpoint), ANTHROPIC_AUTH_TOKEN: KEY, ...env },
      }),
    write: (cwd, name, content) => ["Write", { file_path: join(cwd, name), content }],
    read: (cwd, name) => ["Read", { file_path: join(cwd, name) }],
  },
  Codex: {
    run(endpoint, task, { cwd, args = [], env = {} }) {
      const settings = codexSettings(endpoint).flatMap((setting) => ["-c", setting]);
      const flags = ["--skip-git-repo-check", "--sandbox", "workspace-write", ...settings];
      return runClient("codex", ["exec", ...flags, ...args, task], { cwd, env: { CURB_SERVE_TOKEN: KEY, ...env } });
    },
    write: (_cwd, name, content) => ["exec_command", { cmd: `printf %s '${content}' > ${name}` }],
    read: (_cwd, name) => ["exec_command", { cmd: `cat ${name}` }],
  },
};
