import { environmentWithout, withoutCredentials } from "../../workspace/process/environment.js";

/** curb's settings, and what shells and npm record of where the bench was started, which leads to the checks. */
const WITHHELD = /^(CURB_.*|npm_.*|PWD|OLDPWD|INIT_CWD|_)$/;

/** For every program that the bench runs. It holds no credentials. */
export function cellEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(withoutCredentials(environmentWithout([]))).filter(([name]) => !WITHHELD.test(name)),
  );
}

/** The variables that the matrix lists for an arm, as far as they are set. */
export function listedVariables(names: readonly string[] = []): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.includes(name)));
}
