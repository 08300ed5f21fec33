import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";

export interface ProxiedRequest {
  /** With the query. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  /** Empty for a GET. */
  readonly body: Record<string, unknown>;
}

/** What to do to one request. An empty fault passes it on untouched. */
export interface Fault {
  /** Answer with this instead of asking the server. */
  readonly respond?: { readonly status: number; readonly body?: string; readonly headers?: Record<string, string> };
  /** Send the server this path or body instead. */
  readonly path?: string;
  readonly body?: Record<string, unknown>;
  /** Called after the headers are sent; the body waits for it. To delay the headers, `intercept` can be async. */
  readonly beforeBody?: () => Promise<unknown>;
  /** Break off after this many events of a stream, or with 0 before the body of any answer. */
  readonly cutAfterEvents?: number;
  /** End the cut answer properly, with this text, instead of dropping the connection. */
  readonly endWith?: string;
}

export type Intercept = (request: ProxiedRequest) => Fault | undefined | Promise<Fault | undefined>;

export interface TestProxy {
  readonly url: string;
  /** As the client sent them. */
  readonly requests: ProxiedRequest[];
  intercept: Intercept;
  stop(): Promise<void>;
}

/** A loopback proxy before a real server. */
export async function startProxy(target: string, intercept: Intercept = () => undefined): Promise<TestProxy> {
  const server = createServer((incoming, response) => {
    handle(incoming, response).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy: TestProxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    intercept,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: path = "/", method, headers } = incoming;
    const seen: ProxiedRequest = { path, headers, body: JSON.parse((await text(incoming)) || "{}") };
    proxy.requests.push(seen);
    const fault = (await proxy.intercept(seen)) ?? {};
    if (fault.respond) {
      response.writeHead(fault.respond.status, fault.respond.headers).end(fault.respond.body);
      return;
    }
    const { "content-length": _length, connection: _connection, ...forwarded } = headers;
    const upstream = request(target + (fault.path ?? path), { method, headers: forwarded, agent: false });
    response.on("close", () => upstream.destroy());
    upstream.on("error", () => response.destroy());
    upstream.end(method === "POST" ? JSON.stringify(fault.body ?? seen.body) : undefined);
    const [answer] = await once(upstream, "response");
    await relay(answer, response, fault);
  }
  return proxy;
}

async function relay(answer: IncomingMessage, response: ServerResponse, fault: Fault): Promise<void> {
  response.writeHead(answer.statusCode ?? 502, { "content-type": answer.headers["content-type"] }).flushHeaders();
  await fault.beforeBody?.();
  let eventsLeft = fault.cutAfterEvents;
  if (eventsLeft === undefined) {
    for await (const bytes of answer) response.write(bytes);
    response.end();
    return;
  }
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(`data: ${data}\n\n`) });
  for await (const piece of answer.setEncoding("utf8")) {
    parser.feed(piece);
    for (const event of events.splice(0, eventsLeft)) {
      response.write(event);
      eventsLeft--;
    }
    if (eventsLeft === 0) break;
  }
  // Ending the socket, unlike destroying it, first delivers what was written.
  if (fault.endWith === undefined) await once(response.socket?.end() ?? response, "close");
  else response.end(fault.endWith);
}
