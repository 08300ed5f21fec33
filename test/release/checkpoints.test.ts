// Release c7648cb wrote the fixture: a turn, a command that it died in, and a turn that was then undone.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { workspaceWith } from "../workspace/support.js";

test("checkpoints of format 1 still undo and redo", async () => {
  const { root, workspace, sh, undo, tree } = workspaceWith({ ".gitignore": "data/\n", "data/d": "d\n" });
  sh("echo one > a.txt; echo gone > b.txt; echo 'echo hi' > run.sh; chmod +x run.sh; ln -s a.txt link");
  const first = tree();
  sh("echo two > a.txt; rm b.txt link; chmod -x run.sh; echo new > c.txt");
  const second = tree();
  sh("echo crashed > d.txt");
  const text = readFileSync(new URL("fixtures/checkpoints.json", import.meta.url), "utf8");
  const { turns, files } = JSON.parse(text.replaceAll("<workspace>", root));
  mkdirSync(join(workspace.store.folder, "git/refs"), { recursive: true });
  writeFileSync(join(workspace.store.folder, "turns.json"), JSON.stringify(turns));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace.store.folder, name)), { recursive: true });
    writeFileSync(join(workspace.store.folder, name), content, "base64");
  }
  vi.useFakeTimers({ now: turns.turns.at(-1).undoneAt + 1000, toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());

  await undo({ redo: true });
  expect(readFileSync(join(root, "a.txt"), "utf8")).toBe("three\n");
  await undo();
  expect((await undo()).left).toEqual({ "d.txt": "unsure" });
  await undo({ all: true });
  expect(tree()).toEqual(second);
  await undo();
  expect(tree()).toEqual(first);
  await undo({ redo: true });
  expect(tree()).toEqual(second);
});
