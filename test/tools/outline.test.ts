import { expect, test } from "vitest";
import { declarationNamed, outlineOf } from "../../src/workspace/symbols/outline.js";

// biome-ignore format: one case a line
test.each([
  ["a.py", "class Square:\n  def area(s): pass\nclass Triangle:\n  class In:\n    def f(s): pass\n  def area(s):\n    def inner(): pass\ndef area(): pass\n", "Square.area Triangle.In.f Triangle.area area"],
  ["a.py", "class A:\n  @property\n  def x(s): pass\n  @x.setter\n  def x(s, v): pass\n", "A.x A.x#2"],
  ["a.js", "const api = {\n  get() {},\n  put: () => {},\n};\nA.prototype.run = function () {};\nmodule.exports.go = function go() {};\nexport const f = () => {};\n", "api.get api.put A.run go f"],
  ["a.ts", "function f(a: string): void;\nfunction f(a: unknown) {}\nnamespace N {\n  export class A {\n    #go() {}\n  }\n}\n", "f N.A.go"],
  ["a.go", "package a\nconst A, B = 1, 2\nfunc (s *S) Run() {}\nfunc (t T[K]) Run() {}\nfunc Run() {}\n", "S.Run T.Run Run"],
  ["a.rs", "struct A;\nimpl<T> B<T> {\n  fn go(&self) {}\n}\nimpl X for A {\n  fn go(&self) {}\n}\n", "B.go A.go"],
  ["a.java", "class A {\n  A() {}\n  void go() {}\n  void go(int a) {}\n}\n", "A.A A.go A.go#2"],
  ["a.cpp", "int go();\nnamespace n {\nint A<T>::go() {}\n}\nint go() {}\n", "n.A.go go"],
])("the functions of %s are told apart: %j", async (path, text, names) => {
  const { functions, declarations } = await outlineOf(path, text);
  expect(functions.map(({ qualifiedName }) => qualifiedName).join(" ")).toBe(names);
  expect(new Set(declarations.map(({ qualifiedName }) => qualifiedName)).size).toBe(declarations.length);
});

test.each([
  ["a.py", "x = 1\nclass A:\n  y = 2\nz = 3\n", "A", "class A:\n  y = 2"],
  ["a.ts", "export const A = {\n  b: 1,\n};\nlet c;\n", "A", "export const A = {\n  b: 1,\n};"],
  ["a.go", "package a\nconst A, B = 1, 2\n", "B", "const A, B = 1, 2"],
  ["a.c", "#define A 1\nint b;\n", "A", "#define A 1"],
])("what is no function has its lines too, in %s", async (path, text, name, lines) => {
  const { start, end } = declarationNamed(await outlineOf(path, text), name);
  expect(text.slice(start, end)).toBe(lines);
});
