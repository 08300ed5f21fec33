import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Workspace } from "../../src/workspace/workspace.js";
import { Fixture, failure } from "./fixture.js";

/** In the files, `§` marks each word that must be renamed, and `«a|b»` a text that must go from a to b. */
async function expectRename(name: string, marked: Record<string, string>): Promise<string> {
  const old = name.split(/[.:]/).at(-1);
  const spelled = (word, side) =>
    Object.fromEntries(
      Object.entries(marked).map(([path, text]) => [path, text.replaceAll("§", word).replace(/«(.*?)\|(.*?)»/g, side)]),
    );
  const box = new Fixture(spelled(old, "$1"));
  const result = await box.run("rename", { name, to: "fresh" });
  expect(result.output).toMatch(/^Renamed/);
  expect(Object.fromEntries(Object.keys(marked).map((path) => [path, box.text(path)]))).toEqual(spelled("fresh", "$2"));
  return result.output;
}

test("a Python function: imports, aliases, __all__ and stubs go along, and what hides it stays", async () => {
  const output = await expectRename("total", {
    "src/shop/__init__.py": 'from .sums import §\nfrom . import sums\n__all__ = ["§"]\n',
    "src/shop/sums.py": "\ufeffdef §(xs):\r\n    # total of é😀\r\n    return xs[0] + §(xs[1:])\r\n",
    "src/shop/sums.pyi": "def §(xs: list) -> int: ...\n",
    "tests/test_a.py": `import shop.sums as s, shop
from shop import § as t
from shop.sums import *
def a(total, b=§): return total
def b():
    total = 1
    return [total for _ in "total"]
def c(order):
    global §
    print(f"{§([])}", s.§, shop.sums.§, t, order.total, dict(total=1), [total for total in §])
class D:
    total = §
    def e(self): return §
`,
    "README.md": "Call total().\nSubtotal, Total\n",
  });
  expect(output).toMatch(/^Renamed total to fresh in 14 places, in src\/shop\/__init__.py, /);
  expect(output).toMatch(/unknown what these refer to.*\ntests\/test_a.py:10:/);
  expect(output).toMatch(
    /strings:\ntests\/test_a.py:7:.*\n.*name:\ntests\/test_a.py:12:.*\n.*comments:\nsrc\/shop\/sums.py:2:/,
  );
  expect(output).toMatch(/other files:\nREADME.md:1:Call total\(\).$/);
});

test("a method goes with its overrides and the objects that are known to have it", async () => {
  const output = await expectRename("Triangle.area", {
    "shapes.py": `class Square:
    def area(self): return self.area
class Polygon:
    def §(self): ...
class Triangle(Polygon):
    def §(self): return super().§()
    def twice(self): return self.§() * 2
class Right(Triangle):
    def §(self): ...
def make(): return Triangle()
`,
    "use.py": `from shapes import *
def f(a: "Triangle", b: Optional[Right], c: Square, d):
    t = Triangle()
    return a.§(), b.§(), c.area(), t.§(), make().§(), Triangle.§, Square().area()
def g(d): return d.area()
`,
  });
  expect(output).toMatch(/refer to.*\nuse.py:5:.*\n.*name:\nshapes.py:2:/);
});

test.each([
  [
    "a.py",
    "class A:\n  def §(s): ...\nclass B:\n  def m(s): ...\ndef f(xs: list[A]):\n  xs[0].§()\n  for x in xs: x.§()\n  [y.§() for y in [A(), A()]], [z.m() for z in [A(), B()]]\n",
  ],
  [
    "a.ts",
    "class A { §() {} }\nclass B { m() {} }\nfunction f(xs: readonly A[]) { for (const x of xs) x.§(xs[0].§) }\n",
  ],
  [
    "a.go",
    "package a\ntype A int\ntype B struct{ xs []*A }\nfunc (A) §() {}\nfunc (b B) m() { for _, x := range b.xs { x.§() } }\n",
  ],
  ["a.rs", "struct A; struct B; impl A { fn §(&self) {} }\nimpl B { fn m(xs: Vec<A>) { for x in &xs { x.§() } } }\n"],
  [
    "a.cpp",
    "struct A { int §(); };\nstruct B { int m(std::vector<A> xs, A *p) { for (auto &x : xs) x.§(p[0].§()); } };\n",
  ],
])("the elements of a collection have its type: %s", (path, text) => expectRename("A.m", { [path]: text }));

test("on an object of unknown type, only a member that nothing else has is renamed, and that is said", async () => {
  const files = (name) => ({ "a.py": `class A:\n    def §(self): ...\ndef f(a): a.${name}()\n` });
  expect(await expectRename("A.grow", files("§"))).toContain("although the object's type is unknown:\na.py:3:");
  expect(await expectRename("A.append", files("append"))).toContain("Not renamed, since");
});

test("a workspace that is itself a package", () =>
  expectRename("load", { "__init__.py": "", "a.py": "def §(): ...\n", "b.py": "from workspace.a import §\n" }));

test("a class, a field and a parameter in Python", async () => {
  await expectRename("Box", {
    "a.py": 'class §: ...\ndef f(a: "list[§]", b: Literal["Box"]):\n  match a:\n    case §(): ...\n',
  });
  await expectRename("Box.width", { "a.py": "class Box:\n  §: int\nBox(§=1).§\n" });
  await expectRename("Box.width", {
    "a.py": "class Box:\n  def __init__(self, width): self.§ = width\nBox(width=1).§\n",
  });
  await expectRename("f.width", { "a.py": "def f(§): return §\ndef g(width): f(§=width)\n" });
  await expectRename("load", {
    "a.py": "try:\n  from fast import «load|load as fresh»\nexcept ImportError:\n  def §(): ...\n§()\n",
  });
});

test("CommonJS: exports, destructuring and shorthand properties", async () => {
  await expectRename("parse", {
    "package.json": '{"name": "pkg", "main": "lib/index.js"}',
    "lib/parse.js": "function §(a) { return §(a) }\nmodule.exports = { §, other: § }\n",
    "lib/index.js":
      "const { § } = require('./parse')\nexports.§ = §\nconst table = { «parse|parse: fresh» }\ntable.parse(JSON.parse)\n",
    "test/a.js": `const lib = require('..'), { §: p } = require('pkg'), § = require('../lib/parse.js').§
lib.§(§); (parse => parse)(); function f() { { var parse } return parse } { let parse; parse }\n`,
  });
  await expectRename("run", {
    "run.js": "module.exports = function §() {}\n",
    "a.js": "const § = require('./run'), go = require('./run'); §(go)\n",
  });
  await expectRename("Queue.drain", {
    "q.js": "function Queue() { this.§() }\nQueue.prototype.§ = function () { this.§ }\nmodule.exports = Queue\n",
    "a.js": "const Q = require('./q'); new Q().§(); class B { drain() { this.drain() } }\n",
  });
});

test("TypeScript: re-exports, path aliases, JSX, interfaces and overrides", async () => {
  await expectRename("Card", {
    "src/card.tsx": "export function §() { return <p>Help & Card</p> }\nexport default §\n",
    "src/index.ts": 'export { §, § as Tile } from "./card.js"\nexport * as all from "./card"\n',
    "src/app.tsx": 'import { §, all } from "@/index"\nimport D from "./card"\nlet a: typeof § = <§ Card={all.§}></§>\n',
    "src/other.ts": 'import { Card } from "ui"\nCard()\n',
  });
  await expectRename("Triangle.area", {
    "s.ts": `export interface Shape { §(): number }
export class Triangle implements Shape { §() { return this.§() } }
export class Field { area() {} }
export const unit: Shape = { §: () => 1 }\n`,
    "u.ts": `import * as s from "./s"
class U { constructor(private t: s.Triangle) {} m(f: s.Field) { const { «area|fresh: area» } = this.t; this.t?.§(f.area(), area) } }\n`,
  });
});

test("a private member is found without its sign", () =>
  expectRename("A.size", { "a.js": "class A { #§ = 1; m(o) { return #§ in o ? o.#§ : this.#§ + o.size } }\n" }));

test("a method of an outside trait keeps its name", async () => {
  const box = new Fixture({ "a.rs": "struct A; impl Default for A { fn default() -> A { A } }\n" });
  expect(await box.run("rename", { name: "A.default", to: "fresh" })).toMatchObject(failure("trait from outside"));
});

test("Go", async () => {
  const files = (area, make) => ({
    "go.mod": "module example.com/m\n",
    "geo/a.go": `package geo
type Shape interface { ${area}() int }
type Tri struct{ w int }
func (t *Tri) ${area}() int { return t.w }
type Plot struct{ Area int }
func ${make}() *Tri { return &Tri{w: 1} }
`,
    "geo/b.go": `package geo\nfunc f(s Shape, p Plot) int { Make := ${make}(); return Make.${area}() + s.${area}() + p.Area + Plot{Area: 1}.Area }\n`,
    "main.go": `package main\nimport "example.com/m/geo"\nfunc Make() { geo.${make}().${area}() }\n`,
  });
  await expectRename("Tri.Area", files("§", "Make"));
  await expectRename("geo/a.go:Make", files("Area", "§"));
});

test("Rust", async () => {
  const files = (area, make) => ({
    "Cargo.toml": '[package]\nname = "my-geo"\n',
    "src/lib.rs": `pub mod tri;\npub use tri::{${make}, Tri};\npub trait Shape { fn ${area}(&self) -> u8; }\n`,
    "src/tri.rs": `pub struct Tri { area: u8 }
impl crate::Shape for Tri { fn ${area}(&self) -> u8 { self.area } }
pub fn ${make}(area: u8) -> Tri { Tri { area } }
mod tests { use super::*; fn t() { let make = ${make}(1); assert_eq!(make.${area}(), make.area); } }
`,
    "tests/a.rs": `struct Plot; impl Plot { fn area(&self) {} }\nfn t(p: &Plot) { my_geo::${make}(1).${area}(); p.area(); }\n`,
  });
  await expectRename("Tri::area", files("§", "make"));
  await expectRename("make", files("area", "§"));
});

test("Java", async () => {
  const files = (area, type) => ({
    "geo/Shape.java": `package geo;\npublic interface Shape { int ${area}(); }\n`,
    "geo/Tri.java": `package geo;\npublic class ${type} implements Shape { int area; public ${type}() {} public int ${area}() { int area = ${area}(); return area; } }\n`,
    "app/A.java": `package app;\nimport geo.${type};\nclass A { int area() { var t = new ${type}(); f(geo.${type}::${area}); return t.${area}() + area(); } }\n`,
  });
  await expectRename("Tri.area", files("§", "Tri"));
  expect(await expectRename("Tri", files("area", "§"))).toContain("move geo/Tri.java to fresh.java");
});

test("C and C++", async () => {
  const files = (area, type, half) => ({
    "tri.h": `namespace geo { struct Shape { virtual int ${area}(); }; class ${type} : public Shape { ${type}(); ~${type}(); int ${area}(); }; }\nint ${half}(int);\n#define H(x) ${half}(x)\n`,
    "tri.cpp": `geo::${type}::${type}() { ${area}(); }\nint geo::${type}::${area}() { return ${half}(this->${area}()); }\nint ${half}(int half) { return half; }\n`,
    "use.cpp": `using namespace geo;\nstruct Plot { int area; };\nstatic int half(int);\nint f(${type} *t, Plot p) { return half(t->${area}() + p.area); }\n`,
  });
  await expectRename("Tri.area", files("§", "Tri", "half"));
  await expectRename("Tri", files("area", "§", "half"));
  await expectRename("tri.h:half", files("area", "Tri", "§"));
});

test.each([
  ["a definition", "def old(): ...\ndef new(): ...\n", "old", "new", "in use at a.py:2"],
  ["a local that would hide it", "def old(): ...\ndef f():\n  new = 1\n  old()\n", "old", "new", "in use at a.py:3"],
  ["a builtin that it would hide", "def old(): ...\nlen([])\n", "old", "len", "in use at a.py:2"],
  ["a subclass's method", "class A:\n  def old(s): ...\nclass B(A):\n  def new(s): ...\n", "A.old", "new", "a.py:4"],
  ["a keyword", "def old(): ...\n", "old", "class", "reserved"],
  ["no name", "def old(): ...\n", "old", "a-b", "not a valid name"],
  ["no definition", "old()\n", "old", "new", "no definition of old"],
  ["two definitions", "class A:\n  old = 1\nclass B:\n  old = 1\n", "old", "new", "a.py:A.old, a.py:B.old"],
  ["another encoding", Buffer.from("# \xe9\ndef old(): ...\n", "latin1"), "old", "new", "not UTF-8"],
])("it is refused for %s", async (_, text, name, to, message) => {
  const box = new Fixture({ "a.py": text });
  expect(await box.run("rename", { name, to })).toMatchObject(failure(message));
  expect(box.text("a.py")).toBe(text.toString());
});

test("the new name may be in use where the two never meet", () =>
  expectRename("old", { "a.py": "def §(): ...\ndef f(fresh): return fresh.fresh\nclass A:\n  def fresh(s): §()\n" }));

const TWO = { "a.py": "def old(): ...\n", "b.py": "from a import old\n" };

test("one approval shows every file, and a file that changes meanwhile stops all", async () => {
  const requests = [];
  const ask = async (request) => {
    if (requests.push(request) === 1) box.put("b.py", "from a import old  # mine\n");
    return { allow: true };
  };
  const box = new Fixture(TWO, { permissions: { yes: false, allow: [], ask } });
  expect(await box.run("rename", { name: "old", to: "new" })).toMatchObject(failure("b.py has just changed"));
  expect(box.text("a.py")).toBe(TWO["a.py"]);
  expect(requests).toMatchObject([
    { change: " a.py:1\n-def old(): ...\n+def new(): ...\n b.py:1\n-from a import old\n+from a import new" },
  ]);
});

test("a rule that denies one file denies all", async () => {
  const box = new Fixture(TWO, { permissions: { yes: true, allow: [], rules: [{ action: "deny", edit: "b.py" }] } });
  expect(await box.run("rename", { name: "old", to: "new" })).toMatchObject(failure("denies"));
  expect(box.text("a.py")).toBe(TWO["a.py"]);
});

test("a failed write puts the other files back, and a rename can be rolled back", async () => {
  const { root, outside } = new Fixture(TWO);
  const files = new Workspace({ root, stores: `${outside}/stores`, state: [], warn: () => {} });
  const write = files.write.bind(files);
  let isFull = true;
  files.write = (path, content) =>
    isFull && path.endsWith("b.py") ? Promise.reject({ code: "ENOSPC" }) : write(path, content);
  const box = new Fixture({}, { workspace: root, files });
  const texts = () => Object.keys(TWO).map((name) => readFileSync(`${root}/${name}`, "utf8"));
  expect(await box.run("rename", { name: "old", to: "new" })).toMatchObject(failure("no file is changed"));
  expect(texts()).toEqual(Object.values(TWO));
  isFull = false;
  await box.run("rename", { name: "old", to: "new" });
  expect(texts()).toEqual(["def new(): ...\n", "from a import new\n"]);
  await files.rollBack(0);
  expect(texts()).toEqual(Object.values(TWO));
});
