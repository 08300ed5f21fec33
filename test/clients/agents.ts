import { join } from "node:path";
import { claudeCodeEnvironment, codexSettings, opencodeConfig, piModels } from "../../src/serve/client-setups.js";
import { PATH_WITH_NEWER_NODE, runClient } from "./run-client.js";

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
  pi: {
    run: (endpoint, task, { cwd }) =>
      runClient("pi", ["--provider", "curb", "--model", "curb", "--print", task], {
        cwd,
        env: { CURB_SERVE_TOKEN: KEY, PI_OFFLINE: "1", PATH: PATH_WITH_NEWER_NODE },
        files: { ".pi/agent/models.json": JSON.stringify(piModels(endpoint)) },
      }),
    write: (_cwd, path, content) => ["write", { path, content }],
    read: (_cwd, path) => ["read", { path }],
  },
  opencode: {
    // Without a title it would ask the model for one, and use up a scripted step.
    run: (endpoint, task, { cwd }) =>
      runClient("opencode", ["run", "--title", "Test", task], {
        cwd,
        env: {
          CURB_SERVE_TOKEN: KEY,
          OPENCODE_CONFIG_CONTENT: JSON.stringify(opencodeConfig(endpoint)),
          OPENCODE_DISABLE_MODELS_FETCH: "1",
        },
      }),
    write: (cwd, name, content) => ["write", { filePath: join(cwd, name), content }],
    read: (cwd, name) => ["read", { filePath: join(cwd, name) }],
  },
};
