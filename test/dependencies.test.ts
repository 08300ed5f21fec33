import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import glob from "fast-glob";
import { expect, test } from "vitest";

const cwd = fileURLToPath(new URL("..", import.meta.url));
const PACKAGE_NAME = /(?:^(?:import|export|\}).* from |import\(|\)\.resolve\()["`](?!node:)((?:@[\w-]+\/)?\w[\w.-]*)/gm;

// An undeclared package works in a checkout, where another's copy is hoisted, and may be missing or older in an install.
test("the packages that the source loads are exactly its dependencies", () => {
  const loaded = glob
    .sync("src/**/*.{ts,tsx}", { cwd, absolute: true })
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(PACKAGE_NAME)].map(([, name]) => name));
  const { dependencies } = JSON.parse(readFileSync(`${cwd}/package.json`, "utf8"));
  expect([...new Set(loaded)].sort()).toEqual(Object.keys(dependencies).sort());
});
