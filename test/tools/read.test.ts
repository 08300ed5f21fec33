import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readPage } from "../../src/workspace/files/page.js";
import { Fixture, failure, numberedLines } from "./fixture.js";

test("a file of markers is read as it is, with no line numbers", async () => {
  const text = "<|im_end|>\n</think>\n  <tool_call>é😀</tool_call>\n<|channel>thought<channel|>";
  expect(await new Fixture({ a: text }).run("read", { path: "a" })).toEqual({ tool: "read", ok: true, output: text });
});

test("following the trailers pages through the whole file", async () => {
  const box = new Fixture({ a: numberedLines(200) }, { maxOutputChars: 600 });
  let seen = "";
  for (let offset: string | undefined = "1"; offset; ) {
    const { output } = await box.run("read", { path: "a", offset: Number(offset) });
    expect(output.length).toBeLessThanOrEqual(600);
    seen += output.slice(0, output.lastIndexOf("["));
    offset = /offset (\d+)/.exec(output)?.[1];
  }
  expect(seen).toBe(numberedLines(200));
});

test("offset and limit count lines", async () => {
  const box = new Fixture({ a: numberedLines(5) });
  expect((await box.run("read", { path: "a", offset: 2, limit: 2 })).output).toMatch(
    /^line 2\nline 3\n\[Lines 2-3 .*5 lines.*offset 4/,
  );
  expect((await box.run("read", { path: "a", offset: 0, limit: 0 })).output).toBe(numberedLines(5));
  expect(await box.run("read", { path: "a", offset: 6 })).toMatchObject(failure("ends before line 6"));
  expect(await box.run("read", { path: "a", offset: -2 })).toMatchObject(failure("tail"));
});

test("a page is the same however the bytes are chunked", async () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "語", "😀"), maxLength: 6 }), { maxLength: 12 });
  const small = fc.integer({ min: 1, max: 9 });
  await fc.assert(
    fc.asyncProperty(lines, small, small, small, async (content, size, first, count) => {
      const all = content.map((line) => `${line}\n`);
      const bytes = Buffer.from(all.join(""));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      expect(await readPage(chunks, first, count, 200)).toMatchObject({
        text: all.slice(first - 1, first - 1 + count).join(""),
        more: first - 1 + count < all.length,
      });
    }),
    { seed: 1 },
  );
});

test("an empty file, a folder and a missing file are put in words", async () => {
  const box = new Fixture({ empty: "", "src/config.json": "{}", "src/lib/a": "" });
  expect((await box.run("read", { path: "empty" })).output).toBe("empty is empty.");
  expect((await box.run("read", { path: "src" })).output).toBe("src is a folder with:\nconfig.json\nlib/");
  expect(await box.run("read", { path: "confg.json" })).toMatchObject(failure("Did you mean src/config.json?"));
  expect(await box.run("read", { path: "empty/zzz" })).toMatchObject(failure("does not exist. Use glob"));
});

test("a binary file, a 2 GB log, a 5 MB line and a FIFO get a quick, bounded answer that says what they are", async () => {
  const box = new Fixture({
    bin: Buffer.from([137, 80, 0, 1]),
    log: numberedLines(5000),
    wide: `${"x".repeat(5 << 20)}\nend\n`,
  });
  truncateSync(box.path("log"), 2 ** 31);
  execFileSync("mkfifo", [box.path("pipe")]);
  const expected = {
    bin: /binary file of 4 bytes/,
    log: /^line 1\n.*2 GB/s,
    wide: /too long.*5 MB.*offset 2/,
    pipe: /FIFO/,
  };
  for (const [path, pattern] of Object.entries(expected)) {
    const { output } = await box.run("read", { path }, AbortSignal.timeout(2000));
    expect(output).toMatch(pattern);
    expect(output.length).toBeLessThanOrEqual(8000);
  }
  expect((await box.run("read", { path: "wide", offset: 2 })).output).toMatch(/^end\n/);
  expect(await box.run("edit", { path: "log", old: "a", new: "b" })).toMatchObject(failure("over the limit of 8 MB"));
  expect(await box.run("write", { path: "pipe", content: "a" })).toMatchObject(failure("FIFO"));
  expect(await box.run("search", { path: "pipe", pattern: "a" })).toMatchObject(failure("FIFO"));
});

test("a device is named, not read", async () => {
  const box = new Fixture({}, { permissions: { yes: false, allow: [], ask: async () => ({ allow: true }) } });
  expect(await box.run("read", { path: "/dev/zero" })).toMatchObject(failure("is a device"));
});

test("a read after an edit, a command or another program gives the new content", async () => {
  const box = new Fixture({ a: "one" });
  const read = async (): Promise<string> => (await box.run("read", { path: "a" })).output;
  expect(await read()).toBe("one");
  await box.run("edit", { path: "a", old: "one", new: "two" });
  expect(await read()).toBe("two");
  await box.run("shell", { command: "printf six > a" });
  expect(await read()).toBe("six");
  box.put("a", "ten");
  expect(await read()).toBe("ten");
});

test("a notebook comes without its encoded data, so it can be edited and not written over", async () => {
  const png = "iVBORw0KGgo+".repeat(2000);
  const outputs = [
    { data: { "image/png": png, "text/plain": ["<Figure>"] } },
    { data: { "image/svg+xml": ["<svg>\n", "</svg>"] } },
  ];
  const cells = [{ source: ['plot("a")\n'], outputs }, { source: [`![](data:image/png;base64,${png})`] }];
  const box = new Fixture({ "a.ipynb": `\ufeff${JSON.stringify({ cells }, null, 1).replaceAll("\n", "\r\n")}` });
  const { output } = await box.run("read", { path: "a.ipynb" });
  const hidden = expect.stringMatching(/^\[.* of data not shown\]$/);
  expect(JSON.parse(output.replace("\ufeff", "")).cells).toEqual([
    {
      source: ['plot("a")\n'],
      outputs: [{ data: { "image/png": hidden, "text/plain": ["<Figure>"] } }, { data: { "image/svg+xml": hidden } }],
    },
    { source: [expect.stringMatching(/base64,\[.* not shown\]\)$/)] },
  ]);
  expect(await box.run("write", { path: "a.ipynb", content: output })).toMatchObject({ ok: false });
  expect(await box.run("edit", { path: "a.ipynb", old: 'plot(\\"a\\")', new: "show()" })).toMatchObject({ ok: true });
  expect(box.text("a.ipynb")).toContain(png);
});
