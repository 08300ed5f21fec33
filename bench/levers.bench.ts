/**
 * Usage: npm run build && npx tsx bench/levers.bench.ts SERVER OUT ARM,ARM [flags of curb bench]
 * Runs arms that each lack one part of the guided scaffold, and compares all the arms that OUT holds.
 */

import { existsSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import type { Cell } from "../src/matrix/results.js";
import { readResults } from "../src/matrix/store.js";
import { ARMS } from "./levers/arms.js";
import { replaying } from "./levers/replay.js";
import { runArm } from "./levers/run-arm.js";

const COLUMNS = ["arm", "task", "seed", "solved", "claimedSuccess", "ending", "steps", "attempts", "completionTokens"];

const [upstream, out, names, ...flags] = process.argv.slice(2);
if (!upstream || !out) throw new Error("Give a server's address, a folder, the arms, and flags of curb bench.");
const chosen = (names?.split(",") ?? []).map((name) => {
  const arm = ARMS.find((known) => known.name === name);
  if (!arm) throw new Error(`There is no arm ${name}. The arms are ${ARMS.map((known) => known.name).join(", ")}.`);
  return arm;
});

const proxy = await replaying(upstream, join(out, "answers"));
const server = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
for (const arm of chosen) await runArm(arm, join(out, arm.name), [...flags, "--server", server]);
proxy.close();

const cells = ARMS.flatMap(({ name }): Cell[] => {
  const folder = join(out, name, "out");
  if (!existsSync(join(folder, "results.json"))) return [];
  return readResults(folder).cells.map((cell) => ({ ...cell, arm: name }));
});
writeFileSync(join(out, "cells.csv"), stringify(cells, { header: true, columns: COLUMNS, cast: { boolean: String } }));

const tokens = (some: readonly Cell[]): number => some.reduce((sum, cell) => sum + (cell.completionTokens ?? 0), 0);
const solved = (some: readonly Cell[]): number => some.filter((cell) => cell.solved).length;
const twinOf = ({ task, seed }: Cell, arm?: string): Cell | undefined =>
  cells.find((other) => other.arm === arm && other.task === task && other.seed === seed);

console.table(
  ARMS.flatMap(({ name, against }) => {
    const own = cells.filter((cell) => cell.arm === name && twinOf(cell, against));
    const twins = own.map((cell) => twinOf(cell, against) as Cell);
    if (own.length === 0) return [];
    return {
      arm: name,
      against,
      cells: own.length,
      solved: `${solved(own)} / ${solved(twins)}`,
      won: solved(own.filter((_, index) => !twins[index]?.solved)),
      lost: solved(twins.filter((_, index) => !own[index]?.solved)),
      tokens: `${tokens(own)} / ${tokens(twins)}`,
    };
  }),
);
