import { expect, test } from "vitest";
import { isSecret } from "../../src/workspace/secrets.js";

test.each([
  ".env",
  ".env.local",
  "./api/.ENV.production",
  ".envrc",
  "deploy/prod.env",
  "/home/a/.ssh/id_ed25519",
  ".ssh/work",
  "../id_rsa_backup",
  "certs/server.key",
  "/home/a/.aws/credentials",
  "/home/a/.config/gh/hosts.yml",
  "/home/a/.codex/auth.json",
  ".netrc",
  "config/secrets.yml",
])("%s is a secret", (path) => expect(isSecret(path)).toBe(true));

test.each([
  "",
  ".",
  "/",
  ".env.example",
  "api/.env.local.sample",
  "example.env",
  ".env/lib/site.py",
  "keys/id_rsa.pub",
  "src/env.ts",
  "src/secrets.ts",
  "docs/credentials.md",
])("%s is none", (path) => expect(isSecret(path)).toBe(false));
