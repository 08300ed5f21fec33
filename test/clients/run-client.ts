import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const BIN = fileURLToPath(new URL("../../.cache/clients/node_modules/.bin", import.meta.url));

export const PATH_WITH_NEWER_NODE = `${BIN}:/usr/bin:/bin`;

/** Runs an installed client with a new home that holds only `files`, and with no variable but `env`. */
export async function runClient(name, args, { cwd, env = {}, files = {}, signal = undefined }) {
  if (Object.values(networkInterfaces()).some((addresses) => addresses.some(({ internal }) => !internal))) {
    throw new Error("Clients run only where loopback is the whole network: start this under scripts/with-clients.sh.");
  }
  // Codex sets up no sandbox from a home in the usual temporary folder.
  const home = await mkdtemp("/var/tmp/curb-client-");
  try {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(home, path)), { recursive: true });
      await writeFile(join(home, path), content);
    }
    const child = spawn(join(BIN, name), args, {
      cwd,
      env: { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      signal,
    });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code, stdout, stderr };
  } finally {
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  }
}
