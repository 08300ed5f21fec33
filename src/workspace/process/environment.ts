const SECRET_VARIABLES = ["CURB_API_KEY", "CURB_SERVE_TOKEN", "HF_TOKEN"];
/** A shorter secret, such as a local server's key "local", would be found inside PATH and the like. */
const MIN_EMBEDDED_CHARS = 8;

/** This process's environment, less every variable that holds a secret. */
export function environmentWithout(secrets: readonly string[]): NodeJS.ProcessEnv {
  const hidden = [...secrets, ...SECRET_VARIABLES.map((name) => process.env[name] ?? "")].filter(Boolean);
  const holdsSecret = (value: string): boolean =>
    hidden.some((secret) => (secret.length < MIN_EMBEDDED_CHARS ? value === secret : value.includes(secret)));
  return Object.fromEntries(
    Object.entries(process.env).filter(([name, value = ""]) => !SECRET_VARIABLES.includes(name) && !holdsSecret(value)),
  );
}
