import { once } from "node:events";
import { createServer } from "node:http";
import { pipeline, Readable } from "node:stream";
import { expect, it, onTestFinished, vi } from "vitest";
import { ServerClient } from "../../src/engines/server/client.js";
import { streamGeneration } from "../../src/engines/server/generation.js";
import { reachModel } from "../../src/engines/server/routing.js";

/** A client of a loopback service that answers everything with `handle`. */
async function clientOf(handle) {
  const server = createServer((_, response) => handle(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new ServerClient(`http://127.0.0.1:${server.address().port}`, undefined, () => {});
  onTestFinished(async () => {
    await client.close();
    server.close().closeAllConnections();
  });
  return client;
}

const endless = (status, piece) => (response) => {
  const bytes = Buffer.from(piece.repeat(Math.ceil(65_536 / piece.length)));
  pipeline(
    new Readable({
      read() {
        this.push(bytes);
      },
    }),
    response.writeHead(status),
    () => {},
  );
};

it.each([
  ["nothing", () => {}],
  ["headers alone", (response) => response.writeHead(200).write("{")],
])("a service that sends %s gets an error after 8 s", async (_, handle) => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const client = await clientOf((response) => {
    handle(response);
    setImmediate(() => setImmediate(() => vi.advanceTimersByTime(8000)));
  });
  await expect(reachModel(client, {})).rejects.toThrow(/not a llama-server: \/props gave no answer in 8 s.*--server/);
});

it.each([200, 500, 503])("an endless answer with status %i is cut off", async (status) => {
  await expect(reachModel(await clientOf(endless(status, " ")), {})).rejects.toThrow(/\/props .* more than 32 MB/);
});

it.each([
  ["line", "x", /4 MB in one event/],
  ["event", `data: ${"x".repeat(1000)}\n`, /4 MB in one event/],
  ["output", 'data: {"content":"word","tokens":[1]}\n\n', /more than the 20 tokens that were asked for/],
])("a stream with an endless %s is cut off", async (_, piece, message) => {
  const client = await clientOf(endless(200, piece));
  const events = streamGeneration(client, { prompt: [1], sampling: {} }, { limit: 20 }, () => {});
  await expect(Readable.from(events).toArray()).rejects.toThrow(message);
});
