import { environmentWithout } from "../../workspace/process/environment.js";

/** curb's settings, and what shells and npm record of where the bench was started, which leads to the checks. */
const WITHHELD = /^(CURB_.*|npm_.*|PWD|OLDPWD|INIT_CWD|_)$/;

export function cellEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(environmentWithout([])).filter(([name]) => !WITHHELD.test(name)));
}
