import { resolve } from "node:path";
import { readConfigFile } from "../../config/file.js";
import { CONFIG_FILE, statePaths } from "../../config/paths.js";
import { splitGuarded, trust } from "../../config/trust.js";
import { UsageError } from "../../core/errors.js";
import { printable } from "../output/terminal-text.js";

export function trustWorkspace(folder: string): void {
  const path = resolve(folder, CONFIG_FILE);
  const settings = readConfigFile(path);
  if (!settings) throw new UsageError(`There is no ${path}: run this in the workspace, or give --cwd.`);
  const { guarded } = splitGuarded(settings);
  trust(statePaths(process.env).trusted, path, guarded);
  const shown = JSON.stringify({ ...guarded, apiKey: guarded.apiKey && "(hidden)" }, null, 2);
  process.stdout.write(printable(`Trusted in ${path}, until they change:\n${shown}\n`));
}
