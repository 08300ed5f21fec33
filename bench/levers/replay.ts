import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request, type Server } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

/** For an answer's end to follow its last chunk. */
const GRACE_MS = 200;

/**
 * Stands before a llama-server, and answers a completion that it has seen with what the model wrote then. Two arms
 * then differ only from the step where their requests do, and the steps that they share take no time.
 */
export async function replaying(upstream: string, folder: string): Promise<Server> {
  mkdirSync(folder, { recursive: true });
  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const kept = incoming.url === "/completion" ? keptAt(folder, body) : undefined;
    if (kept && existsSync(kept))
      return void outgoing.writeHead(200, { "content-type": "text/event-stream" }).end(readFileSync(kept));

    const { method, headers, url = "/" } = incoming;
    const forwarded = request(new URL(url, upstream), { method, headers, agent: false }, (answer) => {
      const chunks: Buffer[] = [];
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers);
      // Not piped: curb hangs up at the last chunk, and a pipe would then never reach the answer's end.
      answer.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        outgoing.write(chunk);
      });
      answer.on("end", () => {
        if (kept && answer.statusCode === 200) writeFileSync(kept, Buffer.concat(chunks));
        outgoing.end();
      });
    });
    forwarded.on("error", () => outgoing.destroy()).end(body);
    outgoing.on("close", () => setTimeout(() => forwarded.destroy(), GRACE_MS));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

function keptAt(folder: string, body: Buffer): string | undefined {
  const asked = { ...JSON.parse(body.toString()), id_slot: undefined };
  return asked.stream ? join(folder, createHash("sha256").update(JSON.stringify(asked)).digest("hex")) : undefined;
}
