import { existsSync, rmSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { WorkerFolder } from "../../src/matrix/run/worker-folder.js";
import { tempFolder } from "../support/workspace.js";

beforeEach(() => vi.stubEnv("TMPDIR", tempFolder()));
afterEach(() => vi.unstubAllEnvs());

test("runs that follow each other work at one path, and runs at the same time never do", async () => {
  const [first, beside] = [new WorkerFolder(), new WorkerFolder()];
  expect(beside.path).not.toBe(first.path);
  await first.remove();
  expect(existsSync(first.path)).toBe(false);
  expect(new WorkerFolder().path).toBe(first.path);
});

test("a run whose worker has removed its folder leaves the next run's alone", async () => {
  const first = new WorkerFolder();
  rmSync(first.path, { recursive: true });
  const next = new WorkerFolder();
  await first.remove();
  expect(existsSync(next.path)).toBe(true);
});
