import { createHmac, randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Also what a model makes of a mask when it copies one badly. */
const MASK = /\[secret:(?:[0-9a-f]{6,10}|…|\.{3})\]/g;
const KEY_BYTES = 32;

let keyOfProcess: Buffer | undefined;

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

/** The key in this file, which is made if it is missing. Where there can be none, masks last as long as the process. */
export function maskKey(file: string | undefined): Buffer {
  keyOfProcess ??= randomBytes(KEY_BYTES);
  if (file === undefined) return keyOfProcess;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // Of two processes that append at once, both then read the first one's key.
    writeFileSync(file, "", { flag: "a", mode: 0o600 });
    if (readFileSync(file).length < KEY_BYTES) writeFileSync(file, randomBytes(KEY_BYTES), { flag: "a" });
    return readFileSync(file).subarray(0, KEY_BYTES);
  } catch {
    return keyOfProcess;
  }
}
