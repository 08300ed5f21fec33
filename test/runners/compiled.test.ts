import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { project, testSuites } from "../test-reports/support.js";

const REPOSITORY = fileURLToPath(new URL("../../.cache/runners/maven", import.meta.url));

const GO = {
  "go.mod": "module example.com/shop\ngo 1.20\n",
  "calc/calc.go": `package calc
func Add(a, b int) int { return a - b }
func Parse() { panic("bad input") }
`,
  "calc/calc_test.go": `package calc
import ("fmt"; "testing")
func TestFine(t *testing.T) { fmt.Println("hello") }
func TestLater(t *testing.T) { t.Skip() }
func TestAdds(t *testing.T) { if got := Add(3, 5); got != 8 { t.Errorf("got %d, want 8", got) } }
func TestParses(t *testing.T) { Parse() }
`,
};
const go = {
  command: "go test -v ./...",
  files: GO,
  source: "calc/calc.go",
  tests: "calc/calc_test.go",
  adds: "example.com/shop/calc > TestAdds",
  parses: "example.com/shop/calc > TestParses",
};

const plugin = (name, version, more = "") =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version>${more}</plugin>`;
/** Debian's repository links these old versions, which Maven 3.8 asks for, to the ones that it has. */
const PLUGINS = [
  plugin("resources", "2.6"),
  plugin("compiler", "3.1"),
  plugin("surefire", "2.17", "<configuration><trimStackTrace>false</trimStackTrace></configuration>"),
];

testSuites({
  "go test -v": go,
  "go test": { ...go, command: "go test ./...", counts: { passed: 0, failed: 2, skipped: 0 } },
  cargo: {
    command: "RUST_BACKTRACE=1 cargo test --offline",
    files: {
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": 'pub fn add(a: i32, b: i32) -> i32 { a - b }\npub fn parse() { panic!("bad input") }\n',
      "tests/calc.rs": `#[test] fn fine() {}
#[test] #[ignore] fn later() {}
#[test] fn adds() { assert_eq!(calc::add(3, 5), 8); }
#[test] fn parses() { calc::parse(); }
`,
    },
    source: "src/lib.rs",
    tests: "tests/calc.rs",
    adds: "tests/calc.rs > adds",
    parses: "tests/calc.rs > parses",
    captures: true,
  },
  Maven: {
    command: `mvn --offline -Dmaven.repo.local='${REPOSITORY}' test`,
    files: {
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${PLUGINS.join("")}</plugins></build></project>`,
      "src/main/java/shop/Calc.java": `package shop;
class Calc {
  static int add(int a, int b) { return a - b; }
  static int parse(String text) {
    try { return Integer.parseInt(text); }
    catch (Exception error) { throw new IllegalStateException("bad input", error); }
  }
}`,
      "src/test/java/shop/CalcTest.java": `package shop;
import org.junit.*;
public class CalcTest {
  @Test public void fine() { System.out.println("hello"); }
  @Ignore @Test public void later() {}
  @Test public void adds() { Assert.assertEquals(8, Calc.add(3, 5)); }
  @Test public void parses() { Calc.parse("x"); }
}`,
    },
    source: "src/main/java/shop/Calc.java",
    tests: "src/test/java/shop/CalcTest.java",
    adds: "shop.CalcTest.adds",
    parses: "shop.CalcTest.parses",
  },
});

test("of 60 parallel subtests in Go, only the failing one is told", async () => {
  const many = `package calc
import ("fmt"; "testing")
func TestMany(t *testing.T) { for n := 0; n < 60; n++ { n := n; t.Run(fmt.Sprint("case ", n), func(t *testing.T) {
  t.Parallel()
  if n == 31 { t.Errorf("got %d, want 8", Add(3, 5)) }
}) } }
`;
  const { output } = await project({ ...GO, "calc/calc_test.go": many }).run(go.command);
  expect(output.split("\n[")[0]).toBe(
    "FAILED example.com/shop/calc > TestMany/case_31\n  got -2, want 8\n  at calc/calc_test.go:5\ngo test: 1 failed, 59 passed.",
  );
});

test("under pytest-xdist each test is reported once, and none is left out", async () => {
  const files = { "test_a.py": "def test_a(): assert 1 == 2\ndef test_b(): pass\n" };
  expect(await project(files).check("python3 -m pytest -n 2", { only: ["test_a.py::test_a"] })).toMatchObject({
    ok: false,
    narrowed: false,
    report: { listsAll: true, counts: { passed: 1, failed: 1 }, failures: [{ frames: [{ path: "test_a.py" }] }] },
  });
});
