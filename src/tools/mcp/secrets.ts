/** By name, since other values, such as a folder or a region, must stay readable in results. */
const SECRET_NAME = /(key|token|secret|password|auth|authorization|cookie|(^|_)pat)$/i;
/** A shorter one, such as "true", would be found in any text. */
const MIN_SECRET_CHARS = 8;

export const HIDDEN = "(hidden)";

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The secrets among named values, and those inside them: `?api_key=…`, `--token=…` and `scheme://user:…@host`. */
export function secretsIn(entries: readonly (readonly [string, string])[]): string[] {
  return entries
    .flatMap(([name, value]) => [
      isSecretName(name) ? value.trim().replace(/^(Bearer|Basic|Token) +/i, "") : "",
      ...[...value.matchAll(/([\w-]+)=([^&;\s]+)/g)].map(([, key = "", part = ""]) => (isSecretName(key) ? part : "")),
      value.match(/:\/\/[^/:@]*:([^/@]+)@/)?.[1] ?? "",
    ])
    .filter((secret) => secret.length >= MIN_SECRET_CHARS);
}

export function hideSecrets(text: string, secrets: Iterable<string>): string {
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  return longestFirst.reduce((shown, secret) => shown.replaceAll(secret, HIDDEN), text);
}
