import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import glob from "fast-glob";
import { expect, test } from "vitest";

const LAYERS =
  "core grammar profiles thinking weights engines models workspace tools sessions agent coding config assembly matrix serve acp cli index.ts".split(
    " ",
  );
const source = fileURLToPath(new URL("../src", import.meta.url));
const rankOf = (path) => LAYERS.indexOf(path.split("/")[0]);

test("imports point up the list of layers", () => {
  const imports = glob.sync("**/*.{ts,tsx}", { cwd: source }).flatMap((file) => {
    const specifiers = readFileSync(join(source, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g);
    return [...specifiers].map(([, specifier]) => [file, posix.join(posix.dirname(file), specifier)]);
  });
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(([file, target]) => rankOf(target) < 0 || rankOf(target) > rankOf(file))).toEqual([]);
});
