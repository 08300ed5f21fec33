import { join } from "node:path";
import { expect, test } from "vitest";
import { benchFolder, script } from "../matrix/support.js";
import { contentsOf } from "../safety/support.js";
import { madeUp, shape } from "./support.js";

test("the bench's programs get only the listed credentials, and no value is in what it writes", async () => {
  const names = ["OPENAI_API_KEY", "SHARED_TOKEN", "ARM_TOKEN"];
  const env = Object.fromEntries(names.map((name) => [name, madeUp(name)]));
  const others = ["in-the-arms-env", "in-an-argument", "in-the-tasks-file"];
  const print = `echo ${names.map((name) => `"<$${name}>"`).join(" ")} $OWN_SECRET $2; cut -d= -f2 .env >&2`;
  const arms = [
    { ...script("listed", print, "--api-key", others[1]), variables: ["ARM_TOKEN"], env: { OWN_SECRET: others[0] } },
    script("plain", print),
  ];
  const files = {
    "tasks/one/files/.env": `DB_PASSWORD=${others[2]}\n`,
    "tasks/one/check.mjs": "console.log(process.env.OPENAI_API_KEY, process.env.SHARED_TOKEN); process.exit(1);",
  };
  const bench = benchFolder({ matrix: { variables: ["SHARED_TOKEN"], arms }, files });
  const { code, stdout, stderr } = await bench.run([], env);
  expect(code, stderr).toBe(0);
  expect(bench.cells().map(({ reply, reason }) => [shape(reply), shape(reason)])).toEqual([
    ["<> <#> <#> # #", "undefined #"],
    ["<> <#> <>", "undefined #"],
  ]);
  const written = JSON.stringify([stdout, stderr, contentsOf(join(bench.cwd, "out"))]);
  expect([...Object.values(env), ...others].filter((value) => written.includes(value))).toEqual([]);
});
