import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder } from "../support/workspace.js";

/** Node reads further certificates only as it starts. Every name leads to the test's own server. */
const FETCH_EACH = `
import { download } from ${JSON.stringify(new URL("../../src/tools/fetching/download.ts", import.meta.url))};
const trip = { approve: async () => {}, signal: new AbortController().signal, resolve: async () => [{ address: "127.0.0.1", family: 4 }] };
for (const url of process.argv.slice(1))
  console.log(await download(new URL(url), trip).then(({ text }) => text, ({ message }) => message.split("\\n")[0]));`;

async function serve() {
  const [key, cert] = ["key", "cert"].map((name) => join(tempFolder(), name));
  const options =
    "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=docs.test -addext subjectAltName=DNS:docs.test";
  execFileSync("openssl", ["req", "-x509", ...options.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ socket }, response) =>
    response.end(`page of ${socket.servername}`),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { cert, port: server.address().port };
}

test("HTTPS needs a certificate that is trusted, and is for the name that was asked for", async () => {
  const [trusted, unknown] = [await serve(), await serve()];
  const urls = [`docs.test:${trusted.port}`, `other.test:${trusted.port}`, `docs.test:${unknown.port}`];
  const args = ["--import", "tsx", "--input-type=module", "-e", FETCH_EACH, ...urls.map((host) => `https://${host}/`)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { NODE_EXTRA_CA_CERTS: trusted.cert } });
  expect(stdout.trim().split("\n")).toEqual([
    "page of docs.test",
    expect.stringMatching(/^Not fetched from other.test:.*altnames/),
    expect.stringMatching(/^Not fetched from docs.test:.*certificate/),
  ]);
});
