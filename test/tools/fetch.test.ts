import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { download } from "../../src/tools/fetching/download.js";
import { fitsHost, isPrivateAddress, looksPrivate } from "../../src/tools/fetching/hosts.js";
import { authorizeSite } from "../../src/tools/permissions.js";
import { ruleForGrant, StandingGrants } from "../../src/tools/standing-grants.js";
import { failure, lightFixture } from "./fixture.js";

async function serve(answer) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    answer(response, request);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}/`, paths };
}

const page =
  (body, type = "text/html", more = {}) =>
  (response) =>
    response.writeHead(200, { "content-type": type, ...more }).end(body);
const redirect = (location) => (response) => response.writeHead(302, { location }).end();
const allowing = (host) => ({ permissions: { yes: false, allow: [], rules: [{ action: "allow", host }] } });

async function fetched(answer) {
  const { host, url } = await serve(answer);
  return lightFixture({}, allowing(host)).run("fetch", { url });
}

const CONTENT = `<h2>Use</h2><p>Call <code>a_b</code> or c_d, as <a href="more">this</a> says.<script>evil()</script></p>
<pre><code class="language-js">a_b(1 &lt; 2);\n  next();</code></pre><table><tr><th>Key</th><th>Use</th></tr><tr><td>a</td><td>b</td></tr></table>`;

test.each([
  `<!doctype html><html><head><title>Guide</title><style>p{}</style></head><body><nav>Menu</nav><div>Side</div><main>${CONTENT}</main></body></html>`,
  `<html><head><title>Guide</title></head><body><header>Menu</header>${CONTENT}<footer>Side</footer></body></html>`,
  `\ufeff<!DOCTYPE html>\r\n<title>Guide</title><nav>Menu</nav>${CONTENT}`,
])("a page comes as Markdown, without scripts or navigation: %#", async (html) => {
  expect((await fetched(page(html))).output.replace(/:\d+/, "")).toBe(
    "# Guide\n\n## Use\n\nCall `a_b` or c_d, as [this](http://127.0.0.1/more) says.\n\n```js\na_b(1 < 2);\n  next();\n```\n\n| Key | Use |\n| --- | --- |\n| a | b |",
  );
});

test("other text comes as it is, in its own encoding and without terminal escapes", async () => {
  expect((await fetched(page('{"a": "<b>\x1b[2J"}', "application/json"))).output).toBe('{"a": "<b>"}');
  expect((await fetched(page(Buffer.from("<meta charset=latin1><p>Größe", "latin1")))).output).toBe("Größe");
});

test("a long page is read on with no second request", async () => {
  const text = Array.from({ length: 3000 }, (_, at) => `line ${at}`).join("\n");
  const { host, url, paths } = await serve(page(text, "text/plain"));
  const box = lightFixture({}, allowing(host));
  const [, first, path, offset] = /^(.*\n)\[.*read (\S+) with offset (\d+)/s.exec(
    (await box.run("fetch", { url })).output,
  );
  expect(first + (await box.run("read", { path, offset: Number(offset) })).output).toContain(text);
  expect(paths).toHaveLength(1);
});

test.each([
  ["a picture", page("x", "image/png"), "not text"],
  [
    "a body that unpacks past the limit",
    page(gzipSync(Buffer.alloc(6e6, "a")), "text/plain", { "content-encoding": "gzip" }),
    "over the limit",
  ],
  ["redirects without end", redirect("/again"), "more than 5 times"],
  ["a redirect to another scheme", redirect("data:text/plain,a"), "starts with https://"],
  ["an error", (response) => response.writeHead(404).end("No such page"), "status 404.\nNo such page"],
  ["a closed connection", (response) => response.destroy(), "Not fetched from 127.0.0.1"],
])("it fails clearly for %s", async (_, answer, message) => {
  expect(await fetched(answer)).toMatchObject(failure(message));
});

test("a server that never ends its answer meets the time limit", async () => {
  const { url } = await serve((response) => response.writeHead(200).write("a"));
  const trip = { approve: async () => {}, signal: new AbortController().signal, timeoutMs: 50 };
  await expect(download(new URL(url), trip)).rejects.toThrow("took over");
});

test("each host asks, also after a redirect, and one that is refused gets no request", async () => {
  const second = await serve(page("second"));
  const first = await serve((response, { url }) => redirect(url === "/" ? "/moved" : second.url)(response));
  const asked = [];
  const ask = async (request) => ({ allow: asked.push(request) !== 2 });
  const box = lightFixture({}, { permissions: { yes: true, allow: [], ask } });
  expect(await box.run("fetch", { url: first.url })).toMatchObject(failure("refused"));
  expect(second.paths).toEqual([]);
  expect(asked).toMatchObject([first, second].map(({ url, host }) => ({ subject: url, scope: "host", host })));
  expect((await box.run("fetch", { url: first.url })).output).toBe(`[Redirected to ${second.url}]\nsecond`);
});

test("an always covers one host, and not the same name at a private address", async () => {
  const requestFor = async (address, isPrivate = false) => {
    const requests = [];
    const ask = async (request) => ({ allow: requests.push(request) > 0 });
    await authorizeSite("fetch", { url: new URL(address), isPrivate }, { ask });
    return requests[0];
  };
  const grants = new StandingGrants();
  grants.add(await requestFor("https://example.com/a"));
  expect(await grants.covers(await requestFor("https://example.com/b"))).toBe(true);
  expect(await grants.covers(await requestFor("https://example.org/a"))).toBe(false);
  expect(await grants.covers(await requestFor("https://example.com/a", true))).toBe(false);
  expect(ruleForGrant(await requestFor("https://example.com/a"))).toEqual({ action: "allow", host: "example.com:443" });
});

test("a name is judged by the address that is connected to", async () => {
  const { host, paths } = await serve(page("inside"));
  const url = new URL(`http://${host.replace("127.0.0.1", "localhost")}/`);
  // The name stands for one that looks public. Whatever is looked up, only the test's server can be reached.
  Object.defineProperty(url, "hostname", { value: "docs.test" });
  const trip = (permissions) => ({
    signal: new AbortController().signal,
    resolve: async () => [{ address: "127.0.0.1", family: 4 }],
    approve: (url, isPrivate) => authorizeSite("fetch", { url, isPrivate }, { allow: [], ...permissions }),
  });
  await expect(download(url, trip({ yes: true }))).rejects.toThrow("private network");
  expect(paths).toEqual([]);
  expect(await download(url, trip({ rules: [{ action: "allow", host: "docs.test" }] }))).toMatchObject({
    text: "inside",
  });
});

test("which addresses are private", () => {
  const inside =
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1";
  expect(inside.split(" ").filter((address) => !isPrivateAddress(address))).toEqual([]);
  expect(["93.184.215.14", "172.32.0.1", "2606:2800::1"].filter(isPrivateAddress)).toEqual([]);
  const hosts = ["2130706433", "0x7f.1", "[::1]", "localhost.", "a.localhost", "example.com"];
  expect(hosts.filter((host) => !looksPrivate(new URL(`http://${host}`)))).toEqual(["example.com"]);
});

test.each([
  ["Docs.Example.com", "https://docs.example.com.:8443/a", true],
  ["example.com", "https://docs.example.com", false],
  ["example.com", "https://example.com.other.test", false],
  ["*.example.com", "https://a.b.example.com", true],
  ["*.example.com", "https://badexample.com", false],
  ["example.com:443", "https://example.com", true],
  ["example.com:443", "http://example.com", false],
  ["[::1]:80", "http://[0::1]", true],
])("the host %s and %s: %s", (pattern, url, fits) => expect(fitsHost(pattern, new URL(url))).toBe(fits));

test.each([
  [{}, false, false],
  [{ yes: true }, false, true],
  [{ yes: true }, true, false],
  [{ yes: true, sandboxed: true }, false, false],
  [{ yes: true, sandboxHosts: [] }, false, false],
  [{ sandboxHosts: ["example.com"] }, false, true],
  [{ rules: [{ action: "allow", host: "example.com" }] }, true, true],
  [{ yes: true, rules: ["allow", "deny"].map((action) => ({ action, host: "example.com" })) }, false, false],
])("with nobody to ask, %j and a private address: %s, grants: %s", async (permissions, isPrivate, grants) => {
  const answer = authorizeSite("fetch", { url: new URL("https://example.com"), isPrivate }, permissions);
  expect(
    await answer.then(
      () => true,
      () => false,
    ),
  ).toBe(grants);
});
