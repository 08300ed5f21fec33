import { spawn } from "node:child_process";
import { once } from "node:events";
import { open, readdir, readFile, truncate, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { downloads, isDownload, mockHub } from "./mock-hub.js";
import { ggufBytes, resolver, tempFolder } from "./support.js";
import { tinyModel } from "./tiny-model.js";

const MODEL = "hf:o/r:Q4_0";

async function setUp() {
  const bytes = await ggufBytes("m");
  const repos = { "o/r": { "m-Q4_0.gguf": bytes }, "o/tensors": tinyModel() };
  const hub = await mockHub(repos);
  const { resolve, ...rest } = await resolver(hub.url);
  const expectWhole = async (path: Promise<string>) => expect((await readFile(await path)).equals(bytes)).toBe(true);
  const ranges = () => hub.requests.filter(isDownload).map(({ headers }) => headers.range);
  /** Leaves the first 1,000 bytes on disk. */
  const abortMidway = async () => {
    hub.intercept = (request, response) => isDownload(request) && [response.write(bytes.subarray(0, 1000))];
    const controller = new AbortController();
    const emit = () => setTimeout(() => controller.abort("stop"));
    await expect(resolve(MODEL, { signal: controller.signal, emit })).rejects.toBe("stop");
    hub.intercept = undefined;
  };
  return { bytes, repos, hub, resolve, expectWhole, ranges, abortMidway, ...rest };
}

async function findInCache(cacheDir: string, ending: string): Promise<string> {
  return join(
    cacheDir,
    (await readdir(cacheDir, { recursive: true })).findLast((name) => name.endsWith(ending)) ?? "?",
  );
}

test("an abort ends a stalled download, and the next run resumes it", async () => {
  const { resolve, expectWhole, ranges, abortMidway } = await setUp();
  await abortMidway();
  await expectWhole(resolve(MODEL));
  expect(ranges()).toEqual([undefined, "bytes=1000-"]);
});

test("a server that ignores Range still gives the whole file", async () => {
  const { bytes, hub, resolve, expectWhole, ranges, abortMidway } = await setUp();
  await abortMidway();
  hub.intercept = (request, response) => isDownload(request) && response.end(bytes);
  await expectWhole(resolve(MODEL));
  expect(ranges()).toHaveLength(2);
});

test("damaged leftovers are downloaded afresh", async () => {
  const { cacheDir, resolve, expectWhole, ranges, abortMidway } = await setUp();
  await abortMidway();
  await writeFile(await findInCache(cacheDir, "m-Q4_0.gguf"), Buffer.alloc(1000));
  await expectWhole(resolve(MODEL));
  expect(ranges()).toEqual([undefined, "bytes=1000-", undefined]);
});

test("a new upload doesn't resume from the old one's bytes", async () => {
  const { repos, resolve, ranges, abortMidway } = await setUp();
  await abortMidway();
  repos["o/r"]["m-Q4_0.gguf"] = await ggufBytes("newer");
  await resolve(MODEL);
  expect(ranges()).toEqual([undefined, undefined]);
});

test("a connection that keeps dropping is resumed as long as it makes progress, with few events", async () => {
  const { bytes, hub, events, resolve, expectWhole, ranges } = await setUp();
  hub.intercept = (request, response) => {
    if (!isDownload(request)) return false;
    const start = Number(/\d+/.exec(request.headers.range ?? "0"));
    response.writeHead(start ? 206 : 200).write(bytes.subarray(start, start + 20_000));
    return setTimeout(() => response.destroy(), 20);
  };
  await expectWhole(resolve(MODEL));
  expect(ranges().length).toBeGreaterThan(12);
  expect(events.length).toBeLessThan(ranges().length);
  expect(events.at(-1)).toMatchObject({ phase: "download", doneBytes: bytes.length, totalBytes: bytes.length });
});

test.each([
  ["altered", (bytes: Buffer) => Buffer.from(bytes).fill(7, 5000, 5001)],
  ["too long", (bytes: Buffer) => Buffer.concat([bytes, bytes])],
])("a file that is %s is refused and not kept", async (_, damage) => {
  const { bytes, hub, resolve, expectWhole } = await setUp();
  hub.intercept = (request, response) => isDownload(request) && response.end(damage(bytes));
  await expect(resolve(MODEL)).rejects.toThrow("doesn't match the size and checksum");
  hub.intercept = undefined;
  await expectWhole(resolve(MODEL));
});

test("a cached file that was cut short is fetched again", async () => {
  const { resolve, expectWhole } = await setUp();
  await truncate(await resolve(MODEL), 100);
  await expectWhole(resolve(MODEL));
});

test("the token goes to the hub, and not to where it redirects or pages", async () => {
  const { repos, hub, resolve, expectWhole } = await setUp();
  const other = await mockHub(repos);
  hub.intercept = (request, response) =>
    isDownload(request)
      ? response.writeHead(302, { location: other.url + request.url }).end()
      : response.writeHead(200, { link: `<${other.url}${request.url}>; rel="next"` }).end("[]");
  await expectWhole(resolve(MODEL, { env: { HF_ENDPOINT: `${hub.url}/`, HF_TOKEN: "hf_x" } }));
  expect(hub.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer hf_x", "Bearer hf_x"]);
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});

test("two at once download once", async () => {
  const { hub, resolve, expectWhole } = await setUp();
  await Promise.all([expectWhole(resolve(MODEL)), expectWhole(resolve(MODEL))]);
  expect(downloads(hub)).toHaveLength(1);
});

test.each([
  ["download", MODEL],
  ["convert", "hf:o/tensors"],
])("after SIGKILL in the %s phase, the next run gives the whole model", async (phase, model) => {
  const { hub, cacheDir, resolve } = await setUp();
  const script = join(import.meta.dirname, "resolve-in-child.ts");
  const child = spawn(process.execPath, ["--import", "tsx", script, model, cacheDir, phase], {
    env: { HF_ENDPOINT: hub.url },
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child.stdout, "data");
  child.kill("SIGKILL");
  await once(child, "exit");
  // Ages the dead process's lock, to save waiting for it to go stale.
  await utimes(await findInCache(cacheDir, ".lock"), 1, 1);
  const whole = await readFile(await resolve(model, { cacheDir: await tempFolder() }));
  expect((await readFile(await resolve(model))).equals(whole)).toBe(true);
});

test("a model larger than the free disk is refused before any of it is downloaded", async () => {
  const { hub, resolve } = await setUp();
  hub.intercept = (_, response) => response.end(JSON.stringify([{ type: "file", path: "m-Q4_0.gguf", size: 9e15 }]));
  await expect(resolve(MODEL)).rejects.toThrow(/needs 9000000.0 GB in .* free some space/);
  expect(downloads(hub)).toEqual([]);
});

test("a disk that fills up midway is a clear error, and is not retried", async () => {
  const { hub, resolve } = await setUp();
  const file = await open(import.meta.filename);
  await file.close();
  const full = Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  const write = vi.spyOn(Object.getPrototypeOf(file), "write").mockRejectedValue(full);
  onTestFinished(() => write.mockRestore());
  await expect(resolve(MODEL)).rejects.toThrow(/disk that holds .* is full/);
  expect(downloads(hub)).toHaveLength(1);
});

test("a cache folder that can't be used is one clear line", async () => {
  const { resolve } = await setUp();
  const cacheDir = join(await tempFolder({ file: "" }), "file");
  await expect(resolve(MODEL, { cacheDir })).rejects.toMatchObject({
    name: "CurbError",
    message: expect.stringContaining("CURB_HOME"),
  });
});
