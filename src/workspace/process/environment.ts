import { isCredentialName } from "../secrets/credentials.js";
import { tokensIn } from "../secrets/tokens.js";
import { holdsLogin, secretsInValue } from "../secrets/values.js";

const SECRET_VARIABLES = ["CURB_API_KEY", "CURB_SERVE_TOKEN", "HF_TOKEN"];
/** A shorter secret, such as a local server's key "local", would be found inside PATH and the like. */
const MIN_EMBEDDED_CHARS = 8;
/** A variable such as `SKIP_AUTH=1` only turns something on or off. */
const SWITCH = /^(?:|0|1|true|false|yes|no|on|off)$/i;

/** This process's environment, less every variable that holds a secret. */
export function environmentWithout(secrets: readonly string[]): NodeJS.ProcessEnv {
  const hidden = [...secrets, ...SECRET_VARIABLES.map((name) => process.env[name] ?? "")].filter(Boolean);
  const holdsSecret = (value: string): boolean =>
    hidden.some((secret) => (secret.length < MIN_EMBEDDED_CHARS ? value === secret : value.includes(secret)));
  return Object.fromEntries(
    Object.entries(process.env).filter(([name, value = ""]) => !SECRET_VARIABLES.includes(name) && !holdsSecret(value)),
  );
}

/** Without the variables that are named like credentials or hold one, unless `listed` names them. */
export function withoutCredentials(env: NodeJS.ProcessEnv, listed: readonly string[] = []): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value = ""]) => listed.includes(name) || !isCredential(name, value)),
  );
}

function isCredential(name: string, value: string): boolean {
  if (isCredentialName(name)) return !SWITCH.test(value);
  return holdsLogin(value) || secretsInValue(name, value).length > 0 || tokensIn(value).length > 0;
}
