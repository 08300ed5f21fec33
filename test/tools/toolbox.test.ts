import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { listedSchema } from "../../src/core/calls.js";
import { ToolError } from "../../src/core/errors.js";
import { builtinTools } from "../../src/tools/builtin.js";
import { defineTool } from "../../src/tools/define-tool.js";
import { replySpec } from "../../src/tools/reply.js";
import type { Effects, Tool } from "../../src/tools/tool.js";
import { call, Fixture, failure } from "./fixture.js";

function tool(name: string, effects: Effects, run: Tool["run"] = () => name): Tool {
  return { name, description: "", schema: { type: "object" }, effects, run };
}

function withSchema(name: string, schema: object): Tool {
  return defineTool({ name, description: "", schema, effects: "read", run: (args) => JSON.stringify(args) });
}

const hangsAndAborts = (turn: AbortController) => (): Promise<never> =>
  new Promise(() => setImmediate(() => turn.abort()));

test("reads run together, a change is a barrier, and results come in call order", async () => {
  const log: string[] = [];
  const timed: Tool["run"] = async ({ id, ms }) => {
    log.push(`+${id}`);
    await sleep(Number(ms));
    log.push(`-${id}`);
    return "";
  };
  const box = new Fixture({}, { tools: [tool("look", "read", timed), tool("change", "write", timed)] });
  const calls = ["look", "look", "change", "look"].map((name, id) => call(name, { id, ms: id === 0 ? 100 : 1 }));
  for await (const event of box.toolbox.run(calls, new AbortController().signal))
    log.push(`${event.type}${event.index}`);
  expect(log.join(" ")).toBe(
    "started0 +0 started1 +1 -1 -0 finished0 finished1 started2 +2 -2 finished2 started3 +3 -3 finished3",
  );
});

test("a read that is refused finishes before the next one starts", async () => {
  const { toolbox } = new Fixture({ a: "" });
  const calls = ["a", "../outside", "a"].map((path) => call("read", { path }));
  const log: string[] = [];
  for await (const { type, index } of toolbox.run(calls, new AbortController().signal)) log.push(`${type}${index}`);
  expect(log.join(" ")).toBe("started0 finished0 finished1 started2 finished2");
});

test("a command's exit code holds nothing back, and a failed edit only what may depend on it", async () => {
  const results = await new Fixture({ a: "one" }).step([
    call("shell", { command: "grep two a" }),
    call("shell", { command: "echo tests" }),
    call("edit", { path: "a", old: "mistyped", new: "two" }),
    call("write", { path: "b", content: "other" }),
    call("shell", { command: "echo tests" }),
    call("edit", { path: "./a", old: "one", new: "three" }),
    call("write", { path: "c", content: "another" }),
  ]);
  const [done, held] = [{ ok: true }, failure("earlier change")];
  expect(results).toMatchObject([failure("exit code 1"), done, failure("not found"), done, held, held, done]);
});

test("a refused command holds back every later change", async () => {
  const permissions = { yes: false, allow: [], rules: [{ action: "allow", edit: "." }] };
  const calls = [call("shell", { command: "cp a a.old" }), call("edit", { path: "a", old: "one", new: "two" })];
  expect(await new Fixture({ a: "one" }, { permissions }).step(calls)).toMatchObject([
    failure("Refused"),
    failure("earlier change"),
  ]);
});

test("a failed or invalid change skips later changes to its file, but no read; a failed read skips nothing", async () => {
  for (const bad of [call("edit", { path: "a", old: "x", new: "y" }), call("write", { path: "a" }), call("wrte")]) {
    const results = await new Fixture().step([
      call("read", { path: "absent" }),
      call("write", { path: "a", content: "one" }),
      bad,
      call("write", { path: "a", content: "two" }),
      call("read", { path: "a" }),
    ]);
    expect(results).toMatchObject([
      { ok: false },
      { ok: true },
      { ok: false },
      failure("earlier change"),
      { output: "one" },
    ]);
  }
});

test("a delegated call is scheduled by its own effects, and is never asked about or shortened", async () => {
  const log: string[] = [];
  const answer = "a long answer ".repeat(10);
  const delegate: Tool = {
    ...tool("delegate", "execute", async ({ id }) => {
      log.push(`+${id}`);
      await sleep(20);
      log.push(`-${id}`);
      return answer;
    }),
    delegatedEffects: ({ id }) => (id === "worker" ? "execute" : "read"),
  };
  const box = new Fixture({}, { tools: [delegate], permissions: { yes: false, allow: [] } });
  const calls = ["a", "a", "worker", "b"].map((id) => call("delegate", { id }));
  expect(calls.map((each) => box.toolbox.effectsOf(each))).toEqual(["read", "read", "execute", "read"]);
  expect((await box.step(calls)).map(({ output }) => output)).toEqual(calls.map(() => answer));
  expect(log.join(" ")).toBe("+a +a -a -a +worker -worker +b -b");
});

test("an abort ends a tool that ignores it, and every call gets its result", async () => {
  const turn = new AbortController();
  const box = new Fixture({}, { tools: [tool("hang", "write", hangsAndAborts(turn)), tool("look", "read")] });
  const results = await box.step([call("look"), call("hang"), call("look"), call("hang")], turn.signal);
  expect(results).toMatchObject([
    { ok: true },
    failure("partly done"),
    failure("not run: interrupted"),
    failure("not run: interrupted"),
  ]);
});

test("an abort ends an unanswered question", async () => {
  const turn = new AbortController();
  const box = new Fixture({}, { permissions: { yes: false, allow: [], ask: hangsAndAborts(turn) } });
  expect(await box.run("shell", { command: "true" }, turn.signal)).toMatchObject(failure("not run: interrupted"));
});

test.each([
  [new ToolError("Try b."), /^Try b\.$/],
  [new TypeError("oops"), "Failed: oops"],
  [undefined, "Failed: undefined"],
  [Object.assign(Object.create(null), { status: 5 }), "status: 5"],
])("whatever a tool throws is a failure %#", async (thrown, message) => {
  const throwing = tool("t", "read", () => {
    throw thrown;
  });
  expect(await new Fixture({}, { tools: [throwing] }).run("t")).toMatchObject(failure(message));
});

test("a custom tool's output is bounded in whole characters, and never empty", async () => {
  const tools = [tool("loud", "read", () => `a${"😀".repeat(2 << 20)}z`), tool("mute", "read", () => "")];
  for (const maxOutputChars of [600, 602]) {
    const [loud, mute] = await new Fixture({}, { tools, maxOutputChars }).step([call("loud"), call("mute")]);
    expect(loud?.output).toMatch(/^a😀+\n\[.*ask for less.*\]\n😀+z$/u);
    expect(loud?.output.length).toBeLessThanOrEqual(maxOutputChars);
    expect(mute?.output).toBe("Done, with no output.");
  }
});

test("validate words the problem", () => {
  const { toolbox } = new Fixture();
  expect(toolbox.validate(call("read", { path: "a" }))).toBeUndefined();
  expect(toolbox.validate(call("read", { limit: "2" }))).toBe(
    'Invalid arguments: "path" is missing; "limit" must be integer. Call read again with that fixed.',
  );
  expect(toolbox.validate(call("write_file"))).toMatch(/no tool "write_file". Use one of: write, /);
});

test("Zod 4 and Zod 3 schemas give plain JSON Schema, defaults and refinements", async () => {
  const even = (n: number): boolean => n % 2 === 0;
  const four = defineTool({
    name: "four",
    description: "",
    schema: z.object({ n: z.int().refine(even, "must be even").default(2) }),
    run: ({ n }) => String(n satisfies number),
  });
  const three = defineTool({
    name: "three",
    description: "",
    schema: z3.object({ n: z3.number().int().refine(even, "must be even").default(2) }),
    run: ({ n }) => String(n satisfies number),
  });
  const box = new Fixture({}, { tools: [four, three] });
  for (const { name, schema, effects } of [four, three]) {
    expect(effects).toBe("execute");
    expect(schema.properties).toEqual({ n: { type: "integer", default: 2 } });
    expect(schema).not.toHaveProperty("$schema");
    expect((await box.run(name)).output).toBe("2");
    expect(await box.run(name, { n: 3 })).toMatchObject(failure('"n": must be even'));
  }
});

// biome-ignore format: one case a line
test.each([
  [{ $schema: "http://json-schema.org/draft-07/schema#", properties: { v: { items: [{ type: "string" }] } } }, ["a", 1], [1]],
  [{ $schema: "https://json-schema.org/draft/2020-12/schema", properties: { v: { prefixItems: [{ type: "string" }] } } }, ["a", 1], [1]],
  [{ type: "object", properties: { v: { $ref: "#" } } }, { v: { v: {} } }, { v: { v: 1 } }],
  [{ $id: "urn:example:same", id: "old", "x-extra": 1, properties: { v: { type: "string", format: "colour", maxLength: 2000 } } }, "a", "a".repeat(2001)],
  [{ properties: { v: { pattern: "b\\-c" } } }, "ab-cd", "abc"],
  [{ properties: { v: { enum: ["a"] } } }, "a", "b"],
])("JSON Schema %# is enforced, in two tools at once", async (schema, good, bad) => {
  const box = new Fixture({}, { tools: [withSchema("a", schema), withSchema("b", schema)] });
  const results = await box.step(["a", "b"].flatMap((name) => [call(name, { v: good }), call(name, { v: bad })]));
  expect(results).toMatchObject([{ ok: true }, failure("Invalid arguments"), { ok: true }, failure("Invalid arguments")]);
});

test("a schema for no object, or a bad name, disables that tool alone, among 250", () => {
  const good = Array.from({ length: 250 }, (_, at) => withSchema(`t${at}`, { type: "object", required: [`a${at}`] }));
  const schemas = [{ type: "string" }, z.object({ when: z.date() })];
  const bad = [
    ...schemas.map((schema, at) => withSchema(`bad${at}`, schema)),
    ...["t0", "reply", "a b", ""].map((name) => tool(name, "read")),
  ];
  const { toolbox, warnings } = new Fixture({}, { tools: [...good, ...bad] });
  expect(toolbox.specs.map(({ name }) => name)).toEqual(good.map(({ name }) => name));
  expect(warnings).toEqual(bad.map(({ name }) => expect.stringContaining(`"${name}" is disabled`)));
  expect(toolbox.validate(call("t249"))).toContain('"a249" is missing');
  expect(toolbox.validate(call("absent"))?.length).toBeLessThan(200);
});

test("the built-in specs stay terse", () => {
  const specs = [
    ...new Fixture({}, { tools: builtinTools({ escapeFlag: false, terse: true }) }).toolbox.specs,
    replySpec,
  ];
  expect(specs.map(({ name }) => name).join()).toBe("read,search,symbols,edit,write,shell,glob,rename,reply");
  const listed = specs.map((spec) => [spec.name, spec.description, listedSchema(spec)]);
  expect(JSON.stringify(listed).length / specs.length).toBeLessThan(170);
});
