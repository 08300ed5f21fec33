import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { readConfigFile } from "../../config/file.js";
import { CONFIG_FILE, statePaths } from "../../config/paths.js";
import { splitGuarded, trust } from "../../config/trust.js";
import { UsageError } from "../../core/errors.js";
import { isCredentialName } from "../../workspace/secrets/credentials.js";
import { secretFilter } from "../../workspace/secrets/filter.js";
import { secretsInSettings } from "../../workspace/secrets/values.js";
import { printable } from "../output/terminal-text.js";

export function trustWorkspace(folder: string): void {
  // As a run finds it, since the paths in the file are resolved against it.
  const path = resolve(existsSync(folder) ? realpathSync(folder) : folder, CONFIG_FILE);
  const settings = readConfigFile(path);
  if (!settings) throw new UsageError(`There is no ${path}: run this in the workspace, or give --cwd.`);
  const { guarded } = splitGuarded(settings);
  trust(statePaths(process.env).trusted, path, guarded);
  const text = JSON.stringify(guarded, withoutSecrets, 2);
  const shown = secretFilter({ values: secretsInSettings(JSON.stringify(guarded)) }).mask(text);
  process.stdout.write(printable(`Trusted in ${path}, until they change:\n${shown}\n`));
}

/** A variable's name stays, since the user should see which of theirs a server gets. */
function withoutSecrets(key: string, value: unknown): unknown {
  return typeof value === "string" && isCredentialName(key) && !value.includes("${") ? "(hidden)" : value;
}
