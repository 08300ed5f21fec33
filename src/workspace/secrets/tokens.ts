import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isOrdinary, looksRandom } from "./credentials.js";
import type { SecretSpan } from "./known-values.js";

/** The part of secretlint's contract with a rule that these rules use. Its own runner is asynchronous. */
interface ScannerRule {
  readonly meta: { readonly id: string; readonly type: string };
  create(context: object, options: object): { file(source: { content: string }): void };
}

interface Report {
  /** The translator's argument, which holds the token. The range of the rule for AWS misses it. */
  readonly message: Readonly<Record<string, string>>;
  readonly range: readonly [number, number];
}

/** These rules report a whole address, key or file. `shapes.ts` finds only the secret part, also in unfinished text. */
const REPLACED = /-(?:basicauth|database-connection-string|privatekey|gcp)$/;
/** The shapes that the last secretlint for Node 20 lacks: Stripe, GitLab, Hugging Face, Groq, Google, AWS ids and `sk-`. */
const FURTHER_TOKEN =
  /\b(?:[sr]k_live_\w{20,}|whsec_\w{24,}|glpat-[\w-]{20,}|hf_[A-Za-z\d]{34,}|gsk_\w{40,}|AIza[\w-]{35}|A[KS]IA[A-Z\d]{16}\b|sk-[\w-]{32,})/g;
const MIN_TOKEN_CHARS = 20;

let reports: Report[] = [];
const context = {
  createTranslator: () => (_: string, properties: object) => properties,
  report: (report: Report) => reports.push(report),
};
const scanners = (rules as readonly ScannerRule[])
  .filter(({ meta }) => meta.type === "scanner" && !REPLACED.test(meta.id))
  .map((rule) => rule.create(context, {}));

/** Tokens of well-known services, but for the examples in their manuals. */
export function tokensIn(text: string): SecretSpan[] {
  for (const scanner of scanners) scanner.file({ content: text });
  const reported = reports.map(({ message, range: [from, to] }) => {
    const token = Object.values(message).find((value) => value.length >= MIN_TOKEN_CHARS) ?? text.slice(from, to);
    return { token, start: text.indexOf(token, from) };
  });
  reports = [];
  const further = [...text.matchAll(FURTHER_TOKEN)]
    .filter(([token]) => token.startsWith("A") || looksRandom(token))
    .map(({ 0: token, index: start }) => ({ token, start }));
  return [...reported, ...further]
    .filter(({ token, start }) => start >= 0 && token.length >= MIN_TOKEN_CHARS && !isOrdinary(token))
    .map(({ token, start }) => ({ start, end: start + token.length }));
}
