import { describe, expect, test, vi } from "vitest";
import { unlessMemoryFills } from "../../src/workspace/process/memory-guard.js";
import { scriptEngine } from "../support/script-engine.js";
import { callText as call, scriptedAgent } from "../support/scripted.js";
import { coding } from "./support.js";

const python = (code) => `\`\`\`python\n${code}\`\`\``;
const PADDING = Array.from({ length: 60 }, (_, index) => `def other_${index}():\n    return ${index}\n\n\n`).join("");

describe("a bug in a package", () => {
  const rebate = (sign = "-", rate = "10", note = "total") =>
    `def rebate(total):\n    ${note} = total\n    if total > 100:\n        return total ${sign} total // ${rate}\n    return total\n`;
  const files = (code) => ({
    "shop/__init__.py": "from .cart import price\n",
    "shop/cart.py": "from .rates import rebate\n\n\ndef price(items):\n    return rebate(sum(items))\n",
    "shop/rates.py": PADDING + code,
    "test_cart.py": `import unittest\nfrom shop import price\n\n\nclass T(unittest.TestCase):\n${[
      ["small", "[1, 2]", 3],
      ["large", "[100, 100]", 180],
    ]
      .map(([name, items, sum]) => `    def test_${name}(self):\n        self.assertEqual(price(${items}), ${sum})\n`)
      .join("")}`,
  });
  const check = "python3 -m unittest";

  /** A model that would have written `wanted[text]` in place of each such text. */
  async function doubting(code, wanted, settings) {
    const engine = scriptEngine();
    const score = async ({ prompt, from }) => ({
      cached: 0,
      tokens: engine
        .spell(prompt.slice(from))
        .match(/\s*\S+|\s+/g)
        .map((text) => ({
          bytes: Buffer.from(text),
          rivals: (wanted[text] ?? []).map((rival) => ({ bytes: Buffer.from(rival), lead: 1 })),
        })),
    });
    const scripts = ["edit", ...(settings?.scripts ?? [])];
    const options = { files: files(code), scaffold: "guided", check, ...settings?.options };
    return scriptedAgent(Object.assign(engine, { score }), scripts, options);
  }

  test("is mended where the model doubts, with one question to the user and no code written", async () => {
    const ask = vi.fn(async () => ({ allow: true }));
    const options = { yes: false, hooks: { ask } };
    const { run, read } = await doubting(rebate("+"), { " +": [" *", " -"], " >": [" <"] }, { options });
    const { end, of, reply } = await run("Fix it.");
    expect([end.verdict, read("shop/rates.py"), ask.mock.calls.length]).toEqual(["done", PADDING + rebate(), 1]);
    expect([of("tool_call").length, reply]).toEqual([1, expect.stringContaining("rebate in shop/rates.py")]);
  });

  test("that lacks a `not` gets it, and one with a `not` too many loses it", async () => {
    const testing = (condition) => rebate().replace("total > 100", condition);
    for (const [wrong, right, wanted] of [
      ["total in range(100)", "total not in range(100)", { " in": [" not"] }],
      ["not total > 100", "total > 100", { " not": [" total"] }],
    ]) {
      const { run, read } = await doubting(testing(wrong), wanted);
      await run("Fix it.");
      expect(read("shop/rates.py")).toBe(PADDING + testing(right));
    }
  });

  test("with two wrong tokens is mended by two doubts together, though one try never ends", async () => {
    const code = rebate("+", "20").replace("total = total", "while False: pass");
    const wanted = { " False:": [" True:"], " +": [" -"], " 20": [" 10"] };
    const { run, read } = await doubting(code, wanted, { scripts: Array(3).fill({ ungrammatical: " (\n" }) });
    expect((await run("Fix it.")).end.verdict).toBe("done");
    expect(read("shop/rates.py")).toContain(
      "while False: pass\n    if total > 100:\n        return total - total // 10",
    );
  });

  test("whose wrong tokens hide each other is mended by following how far the test gets", async () => {
    const code = (a, b, c) =>
      `def rebate(total):\n    x = 1 + 2 + 3 + 4 + 5\n    rate = [10][ ${a} ]\n    limit = {1: 100}[ ${b} ]\n    return total ${c} total // rate\n`;
    const guarded = (...tokens) => code(...tokens).replace("\n", "\n    if total < 50:\n        return total\n");
    const idle = { " 2": [" 9"], " 3": [" 9"], " 4": [" 9"], " 5": [" 9"] };
    const wanted = { ...idle, " 7": [" 0"], " 8": [" 1"], " *": [" -"] };
    const { run, read } = await doubting(guarded(7, 8, "*"), wanted, {
      scripts: Array(5).fill({ ungrammatical: " (\n" }),
    });
    expect([(await run("Fix it.")).end.verdict, read("shop/rates.py")]).toEqual(["done", PADDING + guarded(0, 1, "-")]);
  });

  test("gets several samples at once after the first, and the one that passes is kept", async () => {
    const scripts = ["edit", ...["+", "*", "%", "-", "/"].map((sign) => python(rebate(sign))), "Fixed."];
    const options = { files: files(rebate("+")), scaffold: "guided", check, attempts: 1 };
    const { run, read } = await scriptedAgent(scriptEngine("qwen3", { samples: 4 }), scripts, options);
    const { end, of } = await run("Fix it.");
    expect([end.verdict, of("tool_call").length, read("shop/rates.py")]).toEqual(["done", 1, PADDING + rebate()]);
  });

  test("is left as it was where the user refuses the first try", async () => {
    const options = { yes: false, hooks: { ask: async () => ({ allow: false }) } };
    const { run, read } = await doubting(
      rebate("+"),
      { " +": [" -"] },
      { options, scripts: [call("reply", { text: "No." })] },
    );
    expect([(await run("Fix it.")).end.verdict, read("shop/rates.py")]).toEqual(["check_fails", PADDING + rebate("+")]);
  });

  test.each([
    ["needlessly changes another line", rebate("-", "10", "unused")],
    ["spoils another line", rebate().replace("    return total\n", "    return 0\n")],
  ])("gets only the needed line of a rewrite that %s", async (_, written) => {
    const { run, read, prompt } = await coding("guided", ["edit", python(written), "Fixed."], {
      files: files(rebate("+")),
      check,
    });
    expect([(await run("Fix it.")).end.verdict, read("shop/rates.py")]).toEqual(["done", PADDING + rebate()]);
    expect([prompt(1).includes("price([100, 100])"), prompt(1).includes("other_")]).toEqual([true, false]);
  });

  test("in a function of 500 lines has only the lines around it shown and written", async () => {
    const long = (sign) =>
      rebate(sign).replace("    if", `${Array.from({ length: 500 }, (_, at) => `    v${at} = 0\n`).join("")}    if`);
    const lines = long("-").split("\n").slice(490);
    const write = ({ grammar }) => python(lines.slice(lines.findIndex((line) => grammar.includes(line))).join("\n"));
    const { run, read, prompt } = await coding("guided", ["edit", write, "Fixed."], { files: files(long("+")), check });
    expect([(await run("Fix it.")).end.verdict, read("shop/rates.py")]).toEqual(["done", PADDING + long("-")]);
    expect([prompt(1).includes("v100 "), prompt(1).includes("total + total")]).toEqual([false, true]);
  });

  test("is pointed out to a capable model, once", async () => {
    const fix = call("edit", { path: "shop/rates.py", old: "total + total", new: "total - total" });
    const { run, prompt } = await coding("light", [fix, "Fixed."], { files: files(rebate("+")), check });
    await run("Fix it.");
    expect(prompt(1).match(/Likely places.*\n- shop\/rates\.py:\S+ rebate/g)).toHaveLength(1);
  });
});

describe("a job with no failing test", () => {
  const area = (name, value) => `class ${name}:\n    def area(self):\n        return ${value}\n`;
  const guided = (scripts, files, without = ["rename"]) => coding("guided", scripts, { files, without });

  test.each(["Fix Triangle.area.", "In shapes.py, Triangle.area must halve its result."])("%s", async (task) => {
    const shapes = (value) => `${PADDING}${area("Square", 1)}\n\n${area("Triangle", value)}`;
    const { run, read } = await guided(["edit", python("    def area(self):\n        return 0.5\n"), "Halved."], {
      "shapes.py": shapes(1),
    });
    const { end } = await run(task);
    expect([end.verdict, end.changedFiles, read("shapes.py")]).toEqual(["done", ["shapes.py"], shapes(0.5)]);
  });

  test("a new function goes beside its neighbour, gets its import, and is exported as that is", async () => {
    const [square, root] = ["def square(x):\n    return x * x\n", "def root(x):\n    return math.sqrt(x)\n"];
    const files = { "m/__init__.py": "from .ops import square\n", "m/ops.py": `${square}\n\n${PADDING}` };
    const { run, read } = await guided(["edit", python(root), python("import math\n"), "Added."], files);
    await run("Add root(x) beside `square`.");
    expect([read("m/ops.py"), read("m/__init__.py")]).toEqual([
      `import math\n\n${square}\n\n${root}\n\n${PADDING}`,
      "from .ops import square, root\n",
    ]);
  });

  const one = "def one():\n    return 1\n";
  test.each([
    ["the task adds code", "Add two() to a.py, like one().", "2", ["add"], `${one}\n`],
    ["the task modifies code", "Give a.py a two() besides one().", "2", ["modify"], `${one}\n`],
    ["the new code calls it", "Add two() to a.py, and remove doubt about one().", "one() + 1", [], `${one}\n`],
    ["its own sentence removes it", "Add two() to a.py. Delete one().", "2", ["remove"], ""],
  ])("a definition that the model left out, where %s", async (_, task, result, answers, kept) => {
    const two = `def two():\n    return ${result}\n`;
    const { run, read } = await guided(["edit", python(two), ...answers, "Added."], { "a.py": one });
    await run(task);
    expect(read("a.py")).toBe(kept + two);
  });

  test("code that lacks the name that was asked for is asked for again", async () => {
    const named = (name) => `def one():\n    return 1\n\n\ndef ${name}():\n    return 2\n`;
    const { run, read } = await guided(["edit", python(named("two")), python(named("get_two")), "Added."], {
      "a.py": "def one():\n    return 1\n",
    });
    await run("Add `get_two` to a.py.");
    expect(read("a.py")).toBe(named("get_two"));
  });

  test("tests that already fail are not taken for the task", async () => {
    const code = (more = "") => `function one() {\n  return 1;\n}\n${more}`;
    const two = "function two() {\n  return 2;\n}\n";
    const files = {
      "a.js": code(),
      "a.test.js": 'require("node:test")("database", () => { throw new Error("none"); });',
      "package.json": '{"scripts": {"test": "node --test"}}',
    };
    const { run, read } = await guided(["edit", "npm test", `\`\`\`javascript\n${code(two)}\`\`\``, "Added."], files);
    const { reply } = await run("Add two() to a.js.");
    expect([read("a.js"), reply]).toEqual([code(two), expect.stringMatching(/^Added.*as before: database/s)]);
  });

  test("a guided model writes its first code with no thought, though the project's tests fail", async () => {
    const files = { "a.py": "def one():\n    return 1\n", Makefile: "test:\n\tfalse\n" };
    const scripts = ["edit", "make test", python("def one():\n    return 2\n"), "Changed."];
    const { run } = await coding("guided", scripts, { files, thinking: undefined });
    expect((await run("Make one() in a.py return 2.")).of("llm_completion")).toMatchObject([{ budget: 0 }]);
  });

  test("the block for a new method is begun with its name, and it goes after a getter's setter", async () => {
    const size =
      "    @property\n    def size(self):\n        return 1\n\n    @size.setter\n    def size(self, to):\n        pass\n";
    const added = "def is_empty(self):\n    return self.size == 0\n";
    const { run, read, requests } = await guided(
      ["edit", "add", python(added), "Added."],
      { "a.py": `${PADDING}class Box:\n${size}` },
      [],
    );
    await run("Add is_empty() to Box, by Box.size.");
    expect(requests[2].grammar).toContain("def is_empty");
    expect(read("a.py")).toBe(`${PADDING}class Box:\n${size}\n${added.replace(/^(?=.)/gm, "    ")}`);
  });

  test("a new function of a script is begun with its name, and exported as the neighbour that the task names", async () => {
    const code = (name, body) => `function ${name}(text) {\n  return ${body};\n}\n`;
    const [main, read1, added] = [code("main", "readSize(text)"), code("readSize", "+text"), code("isSize", "true")];
    const head = `module.exports = main;\nmodule.exports.readSize = readSize;\n`;
    const rest = `\n${"// A line that makes the file large.\n\n".repeat(60)}${main}\n${read1}`;
    const scripts = ["edit", "add", `\`\`\`javascript\n${added}\`\`\``, "Added."];
    const { run, read, requests } = await guided(scripts, { "a.js": head + rest }, []);
    await run("Add isSize(text), which says whether readSize can read it.");
    expect(requests[2].grammar).toContain("function isSize");
    expect(read("a.js")).toBe(`${head}module.exports.isSize = isSize;\n${rest}\n${added}`);
  });

  test.each([
    ["Create m/stats.py with ratio(box).", "m/stats.py", false],
    ["Create stats.js with ratio(box).", "stats.js", false],
    ["Does it run on Node.js too? Make it.", "Node.js", true],
  ])("in %j, %s may be no file to create: %s", async (task, _, mayBeNone) => {
    const { run, requests } = await guided(["edit", python("x = 1\n"), "Done.", "Done."], { "a.txt": "" });
    await run(task).catch(() => {});
    expect(requests[1].grammar.includes('"none"')).toBe(mayBeNone);
  });

  describe("a removal", () => {
    const [keep, drop] = ["def keep():\n    return 1\n", "# Old.\n@cache\ndef old_one():\n    return 2\n"];
    const files = { "m/__init__.py": "from .a import keep, old_one\n", "m/a.py": `${drop}\n\n${keep}` };

    test("is made by curb, with the definition's comment and exports", async () => {
      const { run, read } = await guided(["edit", "remove", "function"], files, []);
      const { reply, end } = await run("Delete old_one.");
      expect([read("m/a.py"), read("m/__init__.py"), end.verdict, reply]).toEqual([
        keep,
        "from .a import keep\n",
        "done",
        "I removed old_one from m/a.py.",
      ]);
    });

    test.each([
      ["Delete Box.peek_at.", "def put(self):\n        return 1"],
      ["Delete `Box.put`.", "def peek_at(self):\n        return 2"],
    ])("%s leaves the rest of the class", async (task, left) => {
      const box = (...methods) => `class Box:\n    ${methods.join("\n\n    ")}\n\n\n${keep}`;
      const text = box("def put(self):\n        return 1", "def peek_at(self):\n        return 2");
      const { run, read } = await guided(["edit", "remove", "method"], { "a.py": text }, []);
      await run(task);
      expect(read("a.py")).toBe(box(left));
    });

    test("of something inside a definition leaves the definition", async () => {
      const quiet = "def old_one():\n    return 2\n";
      const loud = { "a.py": quiet.replace("return", "print(1)\n    return") };
      const { run, read } = await guided(["edit", "remove", "call", python(quiet), "Removed."], loud, []);
      await run("Remove the print from old_one.");
      expect(read("a.py")).toBe(quiet);
    });

    test("of what is still in use changes nothing, and says where that is", async () => {
      const used = { ...files, "b.py": "import m\nm.old_one()\n" };
      const { run } = await guided(["edit", "remove", "function"], used, []);
      const { reply, end } = await run("Delete old_one.");
      expect([end.verdict, end.changedFiles]).toEqual(["nothing_changed", []]);
      expect(reply).toContain("still used in b.py.");
    });
  });

  test("a change that is no rename renames nothing, and a word of the next sentence is no new name", async () => {
    const [one, two] = ["def get_one():\n    return 1\n", "def get_two():\n    return 2\n"];
    const { run, read, requests } = await guided(
      ["edit", "rename", python(`${one}\n\n${two}`), "Added."],
      { "a.py": one },
      [],
    );
    await run("Add get_two() beside get_one. It returns 2.");
    expect([read("a.py"), requests.some(({ grammar }) => grammar.includes('"It"'))]).toEqual([
      `${one}\n\n${two}`,
      false,
    ]);
  });

  test("a rename takes in a wrapper that offers the definition under the same name", async () => {
    const files = (name) => ({
      "a.py": `def ${name}():\n    return 1\n`,
      "b.py": `import a\nfrom functools import cache\n\n${name} = cache(a.${name})\n`,
    });
    const { run, read } = await guided(["edit", "rename", "load_rows"], files("get_rows"), []);
    await run("Rename get_rows to load_rows everywhere.");
    expect({ "a.py": read("a.py"), "b.py": read("b.py") }).toEqual(files("load_rows"));
  });

  test("a rename that the tool refuses is not followed by a request for code", async () => {
    const files = { "a.py": "def get_rows():\n    return 1\n\n\ndef load_rows():\n    return 2\n" };
    const retry = call("rename", { name: "get_rows", to: "load_all" });
    const { run, read } = await guided(["edit", "rename", "get_rows", "load_rows", retry, "Renamed."], files, []);
    await run("Rename get_rows to load_rows everywhere.");
    expect(read("a.py")).toBe(files["a.py"].replace("get_rows", "load_all"));
  });

  test("what the model writes into each of two files goes only where it belongs", async () => {
    const [blank, split] = [
      "def is_blank(text):\n    return not text\n",
      (body) => `def split_up(text):\n    return ${body}\n`,
    ];
    const both = [blank, split("is_blank(text)")];
    const blocks = [both, both.toReversed()].map((parts) => python(parts.join("\n\n")));
    const files = { "util.py": PADDING, "main.py": `${PADDING.replaceAll("other", "more")}${split("text")}` };
    const scripts = ["edit", "add", "util.py\nmain.py", ...blocks, python("from util import is_blank\n"), "Added."];
    const { run, read } = await guided(scripts, files, []);
    await run("Add is_blank(text) to util.py, and use it in split_up.");
    expect(read("util.py").trimEnd()).toBe(PADDING + blank.trimEnd());
    expect(read("main.py")).toBe(
      `from util import is_blank\n\n${files["main.py"].replace("return text", "return is_blank(text)")}`,
    );
  });

  test("the model is shown a definition's decorators", async () => {
    const size = (value) => `    @property\n    def size(self):\n        return ${value}\n`;
    const files = { "a.py": `${PADDING}${PADDING.replaceAll("other", "more")}class Box:\n${size(1)}` };
    const { run, prompt } = await guided(
      ["edit", python("    def size(self):\n        return 2\n"), "Changed."],
      files,
    );
    await run("Box.size must be 2.");
    expect(prompt(1)).toContain(size(1));
  });

  test("a rename is one call, and the model writes only the new name", async () => {
    const files = (name) => ({
      "a.py": `def ${name}():\n    return 1\n`,
      "b.py": `from a import ${name}\n\nprint(${name}())\n`,
    });
    const { run, read } = await guided(["edit", "rename", "load_rows"], files("get_rows"), []);
    const { of, end } = await run("Rename get_rows to load_rows everywhere.");
    expect([of("tool_call").length, end.verdict, { "a.py": read("a.py"), "b.py": read("b.py") }]).toEqual([
      1,
      "done",
      files("load_rows"),
    ]);
  });
});

test.runIf(process.platform === "linux")("work that fills the memory is stopped", async () => {
  let free = 1e9;
  const work = (signal) => {
    free = 1e6;
    return new Promise((resolve) => signal.addEventListener("abort", () => resolve("stopped")));
  };
  const { signal } = new AbortController();
  expect(await unlessMemoryFills(work, signal, () => free)).toBeUndefined();
  expect(
    await unlessMemoryFills(
      async () => "done",
      signal,
      () => free,
    ),
  ).toBe("done");
});
