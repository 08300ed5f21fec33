import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROFILES } from "../../src/profiles/families.js";
import { stepGrammar } from "../../src/profiles/step-grammar.js";
import { judge } from "../support/judge.js";
import { callText as call } from "../support/scripted.js";
import { bug, coding } from "./support.js";

const admitted = async ({ grammar }, values, write) => {
  const admits = await judge(grammar);
  return values.filter((value) => admits(write(value)));
};
const read = (path) => call("read", { path });
const editing = (path) => (old) => call("edit", { path, old, new: "x" });

test("a read's path exists, or lies where curb does not list", async () => {
  const files = { "src/a.js": "a\n", ".gitignore": "out.log\n", "out.log": "", "node_modules/x/i.js": "" };
  const { run, requests, cwd } = await coding("guided", ["answer", "No."], { files });
  symlinkSync("src", join(cwd, "link"));
  await run("Well?");
  const reachable = ["src/a.js", "./src/a.js", "src", "src/", ".", "out.log", "node_modules/x/i.js", "link/a.js"];
  const outside = ["/tmp/kept.txt", "../other/a.js"];
  const paths = [...reachable, ...outside, "a.js", "src/b.js", "src/a"];
  expect(await admitted(requests[1], paths, read)).toEqual([...reachable, ...outside]);
  expect(await admitted(requests[1], ["new.js"], (path) => call("write", { path, content: "" }))).toEqual(["new.js"]);
});

test("past the limit on paths, any is admitted", async () => {
  const files = Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`many/${index}`, ""]));
  const { run, requests } = await coding("guided", ["answer", "No."], { files });
  await run("Well?");
  expect(await admitted(requests[1], ["many/x", "x"], read)).toEqual(["many/x"]);
});

test("old is whole lines of its own file, and no secret enters the grammar", async () => {
  const files = { "calc.js": `\ufeff${bug("-").replaceAll("\n", "\r\n")}`, "b.txt": "other\n", id_rsa: "hunter2\n" };
  const { run, requests } = await coding("guided", ["answer", "No."], { files });
  await run("Well?");
  const whole = ["  return a - b;", "return a - b;\n", "return a - b;\n}", bug("-")];
  expect(await admitted(requests[1], [...whole, "a - b", "other", "", "}\n\n"], editing("calc.js"))).toEqual(whole);
  expect(await admitted(requests[1], ["any"], editing("id_rsa"))).toEqual(["any"]);
  expect(requests[1].grammar).not.toContain("hunter2");
});

test("under light, paths and old are free", async () => {
  const { run, requests } = await coding("light", ["No."]);
  await run("Well?");
  expect(await admitted(requests[0], ["a - b"], editing("nowhere.js"))).toEqual(["a - b"]);
});

test.each(PROFILES.map((profile) => [profile.name, profile]))("%s spells a file's lines", async (_, profile) => {
  const text = 'say("<a>\\")\n\n\tcafé 😀\n';
  const schema = { type: "object", properties: { old: { type: "string" } }, required: ["old"] };
  const tool = { name: "edit", description: "", schema, narrowed: [{ old: { kind: "lines", text } }] };
  const grammar = stepGrammar(profile, { variant: "disabled" }, { tools: [tool], prose: false });
  const { open, render, close } = profile.calls;
  const write = (old) =>
    open +
    render({ name: "edit", args: { old } })
      .map((segment) => segment.text)
      .join("") +
    close;
  expect(await admitted({ grammar }, [text, "café 😀", "say(", "café"], write)).toEqual([text, "café 😀"]);
});
