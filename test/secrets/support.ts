import { createHash } from "node:crypto";

/** A made-up value that looks random. */
export function madeUp(seed, length = 32) {
  const digest = createHash("sha512").update(seed).digest("base64");
  return `7k${digest.replace(/\W/g, "")}`.slice(0, length);
}

export const githubToken = ["gh", "p_", madeUp("github", 36)].join("");

export const keyLines = [madeUp("line 1", 64), madeUp("line 2", 64), `${madeUp("line 3", 10)}==`];
const frame = (word) => `-----${word} RSA PRIVATE ${"KEY"}-----`;
export const privateKey = [frame("BEGIN"), ...keyLines, frame("END"), ""].join("\n");

/** With each mask as `#`. */
export const shape = (text) => text.replace(/\[secret:[0-9a-f]{8}\]/g, "#");
export const maskIn = (text) => /\[secret:[0-9a-f]{8}\]/.exec(text)[0];
