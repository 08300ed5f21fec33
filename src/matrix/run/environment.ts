import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { environmentWithout, withoutCredentials } from "../../workspace/process/environment.js";
import { environmentOf } from "../tasks/task.js";

/** curb's settings, and what shells and npm record of where the bench was started, which leads to the checks. */
const WITHHELD = /^(CURB_.*|npm_.*|PWD|OLDPWD|INIT_CWD|_)$/;

/** For every program that the bench runs. It holds no credentials. */
export function cellEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(withoutCredentials(environmentWithout([]))).filter(([name]) => !WITHHELD.test(name)),
  );
}

/** What activates the Python environment beside a workspace, if it has one. */
export function activation(workspace: string): NodeJS.ProcessEnv {
  const folder = environmentOf(workspace);
  return existsSync(folder) ? { VIRTUAL_ENV: folder, PATH: join(folder, "bin") + delimiter + process.env.PATH } : {};
}

/** The variables that the matrix lists for an arm, as far as they are set. */
export function listedVariables(names: readonly string[] = []): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.includes(name)));
}
