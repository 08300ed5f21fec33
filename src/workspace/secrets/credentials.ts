import { masksIn } from "./masks.js";

/** A shorter value would be found in any text. */
export const MIN_SECRET_CHARS = 8;

const CREDENTIAL_WORD =
  /^(?:\w*(?:secret|token|password|passwd|passphrase|(?:api|access|secret|private)key)|key|pass|pwd|pw|pat|auth|authorization|credentials?|cookie|dsn|webhook)$/;
/** A name with one of these after its credential word says something about a credential, as `TOKEN_FILE` does. */
const ABOUT_WORD =
  /^(?:file|path|dir|store|sock|url|uri|endpoint|host|port|domain|id|name|user|username|email|type|mode|method|provider|helper|backend|header|prefix|algorithm|issuer|audience|scope|region|length|size|count|limit|ttl|timeout|expiry|enabled|required|env)$/;
const OTHER_KEY = /(?:^| )(?:public|publishable|cache|sort|primary|foreign|partition|config|gpg) key(?: |$)/;
const CREDENTIAL_ANYWAY = /(?:^| )(?:access key id|webhook url)$/;
const PLACEHOLDER = /example|placeholder|change[-_]?(?:me|this)|(?:^|[-_ ])your[-_ ]|x{6}|\*{4}|0{12}|\.{3}|^<.*>$/i;
const REFERENCE = /\$\{|\$\(|\{\{|^\$[A-Za-z_]+$|^%\w+%$|^\{\w*\}$/;
const WORD = /^(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,12})[.,:]?$/;
/** What stands in for a credential during development, such as "dev_secret", and is a name in source code too. */
const STAND_IN = /^(?:[a-z]{1,8}[-_. ](?:key|secret|token|pass|password)|(?:dev|test|local|my)[-_. ][a-z]{1,10})$/i;
const NUMBER = /^[\d.:-]{0,15}$/;
const PATH = /^(?:~|\.{0,2})\/[\w./@ -]*$/;

/** Whether a variable, a field, a header or a flag of this name holds a credential. */
export function isCredentialName(name: string): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
  const phrase = words.join(" ");
  if (name === "PWD" || OTHER_KEY.test(phrase)) return false;
  const at = words.findLastIndex((word) => CREDENTIAL_WORD.test(word));
  return CREDENTIAL_ANYWAY.test(phrase) || (at >= 0 && !words.slice(at + 1).some((word) => ABOUT_WORD.test(word)));
}

/** A value that is left alone even under a credential's name, since masking it would garble ordinary text. */
export function isOrdinary(value: string): boolean {
  return (
    value.length < MIN_SECRET_CHARS ||
    [PLACEHOLDER, REFERENCE, WORD, STAND_IN, NUMBER].some((pattern) => pattern.test(value)) ||
    (PATH.test(value) && (value.length < 20 || /[._-]/.test(value) || !looksRandom(value))) ||
    masksIn(value).length > 0
  );
}

/** Whether a part of it mixes letters and digits, or capitals and small letters, more than a name does. */
export function looksRandom(value: string): boolean {
  return (value.match(/[A-Za-z\d]{8,}/g) ?? []).some((run) => {
    const switches = run.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
    const humps = run.match(/[a-z](?=[A-Z])/g)?.length ?? 0;
    return switches >= 3 || (run.length >= 16 && (switches + humps) * 5 >= run.length);
  });
}

/** Tells a password from what tests and manuals put in its place, such as "test-key-123". */
export function looksChosen(value: string): boolean {
  return looksRandom(value) || (value.length >= 16 && /\d/.test(value) && /[A-Za-z]/.test(value));
}
