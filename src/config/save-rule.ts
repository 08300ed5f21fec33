import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../core/errors.js";
import type { Rule } from "../tools/permission-rules.js";
import { writeAtomically } from "../workspace/files/atomic-write.js";
import { readConfigFile } from "./file.js";
import type { ConfigSources } from "./load.js";
import { CONFIG_FILE, statePaths } from "./paths.js";
import { CONFIG_VERSION } from "./schema.js";
import { isTrusted, splitGuarded, trust } from "./trust.js";

/** Adds a rule to the workspace's config, or to the file named in its place, and returns that file's path. */
export function saveRule(rule: Rule, workspace: string, { configFile, env = process.env }: ConfigSources): string {
  const { trusted, userConfig } = statePaths(env);
  const path = configFile === undefined ? join(workspace, CONFIG_FILE) : resolve(configFile);
  const guarded = () => splitGuarded(readConfigFile(path) ?? {}).guarded;
  const needsTrust = configFile === undefined && path !== userConfig;
  // Trusting the file afterwards must not bring in what a stranger wrote there.
  if (Object.keys(guarded()).length > 0 && needsTrust && !isTrusted(trusted, path, guarded())) {
    throw new UsageError(`${path} is not trusted: read it, then run "curb trust" there.`);
  }
  const present = existsSync(path);
  if (present && needsTrust && realpathSync(path) !== path)
    throw new UsageError(`${path} is a link: add the rule by hand.`);

  const before = present ? readFileSync(path, "utf8") : `{"version": ${CONFIG_VERSION}}`;
  const bom = before.startsWith("\uFEFF") ? "\uFEFF" : "";
  const content = JSON.parse(before.slice(bom.length));
  content.permissions = { ...content.permissions, rules: [...(content.permissions?.rules ?? []), rule] };
  const after = `${bom}${JSON.stringify(content, null, /^[ \t]+/m.exec(before)?.[0] ?? 2)}\n`;
  writeAtomically(path, before.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
  if (needsTrust) trust(trusted, path, guarded());
  return path;
}
