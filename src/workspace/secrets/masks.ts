import { createHmac } from "node:crypto";

const MASK = /\[secret:[0-9a-f]{8}\]/g;

/** The digest is keyed, so that a reader of a log can't test guesses at a weak password against it. */
export function maskOf(value: string, key: Buffer): string {
  return `[secret:${createHmac("sha256", key).update(value).digest("hex").slice(0, 8)}]`;
}

export function masksIn(text: string): string[] {
  return text.match(MASK) ?? [];
}

export function replaceMasks(text: string, replacement: (mask: string) => string): string {
  return text.replace(MASK, replacement);
}
