import { isCredentialName, isOrdinary, looksChosen, looksRandom } from "./credentials.js";

/** `name = value` and `name: value`, as dotenv, JSON, YAML, TOML, INI and HCL write them, in comments too. */
const PAIR =
  /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.){0,20000})"|'([^'\n]*)'|`([^`\n]*)`|(?:[\d.]+|true|false|null)[,}](?=\s*["}])|((?:[^\s{["']|(?<==)[{[]).*))/g;
/** The same inside a value: a query, a connection string, a flag with its argument, or a line of `.netrc`. */
const INNER_PAIR =
  /(?<![\w-])([\w-]{1,100})=([^&;\s"']+)|(?<![\w-])(--[\w-]{1,100}|password(?<=(?:^|login \S{1,100})[ \t]{0,20}password))(?:",\s*"|[ \t]+)([^\s"'=-][^\s"']*)/gm;
const LOGIN = /:\/\/([^\s/:@"']*)(?::([^\s/"']*))?@/g;
const AUTHORIZATION = /\b(?:bearer|basic)[ \t]+([\w+/=.~-]+)/gi;
const SCHEME = /^(?:bearer|basic|token) +/i;
const ADDRESS = /^[a-z][\w+.:-]{0,40}:\/\//i;
const LONG_WORD = /[\w+/-]{20,}={0,2}/g;
const PUBLIC_BLOCK = /-----BEGIN [A-Z ]{0,20}(?:CERTIFICATE|PUBLIC KEY)-----[^-]*/g;
/** A line of `.pgpass`, or a file that holds nothing but the value. */
const BARE_VALUE = /^(?:[^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(\S+))$|(?<![\s\S])([^\s:=]+={0,2})\s*(?![\s\S])/gm;
/** A name whose values are in a list or in triple quotes, or on the lines below it, as YAML and TOML allow. */
const SPREAD_PAIR =
  /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[:=][ \t]*(?:\[([^[\]{}]{0,20000})\]|("""|''')([\s\S]{0,20000}?)\3|[|>][-+]?\n((?<indent>[ \t]+)\S.*(?:\n\k<indent>.*)*)|((?:\n[ \t]*- (?![\w.-]+:\s).*)+|\n[ \t]+[^\s:]+$))/gm;
const QUOTED_ITEM = /"([^"\n]*)"|'([^'\n]*)'/g;
/** In a secret file these count too: `DBPASS`, `api_keys` and `JWT_SALT`. Elsewhere they would take `MAX_TOKENS`. */
const LOOSE_ENDING = /(?:(pass(?:word)?|pwd|key|token|secret)s?|salt|pepper)$/i;

/** The secrets in one named value, such as a variable: all of it under a credential's name, and any login inside it. */
export function secretsInValue(name: string, value: string): string[] {
  return [...(isCredentialName(name) ? wholeValue(value) : []), ...innerValues(value)].filter(isWorthMasking);
}

/** The secrets in a file of settings, which are those under credentials' names and those that look like keys. */
export function secretsInSettings(text: string, isCredential: (name: string) => boolean = isCredentialName): string[] {
  const pairs = pairsIn(text);
  const named = [...pairs, ...spreadPairsIn(text)].flatMap(([name, value]) =>
    isCredential(name) || isKeyLike(value) ? wholeValue(value) : [],
  );
  // A local database's password is often the project's name, which also names its user.
  const names = new Set(pairs.flatMap(([name, value]) => (isCredential(name) || looksRandom(value) ? [] : value)));
  return [...named, ...innerValues(text)].filter((value) => isWorthMasking(value) && !names.has(value));
}

/** The secrets in a file that is there to hold them. Whatever looks random in it counts, under any name. */
export function secretsInSecretFile(content: string): string[] {
  const text = content.replace(PUBLIC_BLOCK, "");
  const values = pairsIn(text).flatMap(([, value]) => (/^\S{12,}$/.test(value) && !value.includes("//") ? value : []));
  const bare = [...text.matchAll(BARE_VALUE)].map(
    ([, password, alone = ""]) => password ?? (looksChosen(alone) ? alone : ""),
  );
  const random = [...values.filter(looksRandom), ...randomWords(text.replace(/\\[rn]/g, "\n"))];
  const isCredential = (name: string): boolean =>
    isCredentialName(name) || isCredentialName(name.replace(LOOSE_ENDING, (_, word = "secret") => `_${word}`));
  return [...secretsInSettings(text, isCredential), ...[...bare, ...random].filter(isWorthMasking)];
}

/** Whether it is an address with a password, however short. */
export function holdsLogin(value: string): boolean {
  return [...value.matchAll(LOGIN)].some(([, , password]) => password);
}

function pairsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(PAIR)].map(([, name = "", double, single, backtick, bare = ""]) => [
    name,
    double?.replace(/\\(["\\/])/g, "$1") ?? single ?? backtick ?? bare.replace(/\s#.*/, "").trim(),
  ]);
}

function spreadPairsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(SPREAD_PAIR)].flatMap(({ 1: name = "", 2: list, 4: quoted, 5: block, 7: below = "" }) => {
    const itemsIn = (line: string): string[] => {
      const items = [...line.matchAll(QUOTED_ITEM)].map(([, double, single = ""]) => double ?? single);
      return items.length > 0 ? items : line.replace(/^\s*- |\s#.*/g, "").split(",");
    };
    const values = (quoted ?? block)?.split("\n") ?? (list ?? below).split("\n").flatMap(itemsIn);
    return values.map((value): [string, string] => [name, value.trim()]);
  });
}

function wholeValue(value: string): string[] {
  // Of an address only the random parts are secret, and a mask never spans lines.
  if (ADDRESS.test(value)) return randomWords(value.replace(/[/.]/g, " "));
  const lines = value.replace(SCHEME, "").split(/\n|\\n(?=.{40})/);
  return lines.map((line) => line.trim()).filter((line) => !line.startsWith("-----"));
}

function innerValues(text: string): string[] {
  return [
    ...[...text.matchAll(INNER_PAIR)].flatMap(([, name, value, flag = "", argument = ""]) =>
      isCredentialName(name ?? flag) ? wholeValue(value ?? argument) : [],
    ),
    ...[...text.matchAll(LOGIN)].flatMap(([, user = "", password = ""]) => [
      // Hosts of repositories take a token in place of the user's name.
      ...(looksRandom(user) ? [user] : []),
      password,
      password.replace(/%([0-7][\da-f])/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16))),
    ]),
    ...[...text.matchAll(AUTHORIZATION)].map(([, token = ""]) => token).filter(looksRandom),
  ];
}

/** The ids and hashes in settings are written in one case. */
function isKeyLike(value: string): boolean {
  return /^[\w+/=-]{24,}$/.test(value) && /[a-z][A-Z]/.test(value) && looksRandom(value);
}

function randomWords(text: string): string[] {
  return (text.match(LONG_WORD) ?? []).filter(looksRandom);
}

function isWorthMasking(value: string): boolean {
  return !isOrdinary(value);
}
