import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { relative } from "node:path";
import { expect } from "vitest";
import { applyUndo, isIncomplete, planUndo } from "../../src/workspace/checkpoints/undo.js";
import { Workspace } from "../../src/workspace/workspace.js";
import { tempFolder } from "../support/workspace.js";

/** Every path's kind, mode and content, with names as bytes. */
export function treeOf(root, name = "", tree = {}) {
  const path = Buffer.concat([Buffer.from(root), Buffer.from(name, "latin1")]);
  const stats = lstatSync(path);
  const content = stats.isFile() ? readFileSync(path) : stats.isSymbolicLink() ? readlinkSync(path, "buffer") : "";
  const shown = content.length > 40 ? createHash("sha1").update(content).digest("hex") : content.toString("latin1");
  tree[name.slice(1)] = `${stats.mode.toString(8)} ${shown}`;
  if (stats.isDirectory()) for (const child of readdirSync(path, "latin1")) treeOf(root, `${name}/${child}`, tree);
  return tree;
}

/** A file of over 1,000 bytes is past these limits. */
export const SMALL_LIMITS = { entries: 1000, entriesOfIgnoredFolder: 100, savedFiles: 100, savedBytes: 1000 };
export const LARGE = "x".repeat(2000);

export function workspaceWith(files, { root = tempFolder(files), stores = tempFolder(), ...options } = {}) {
  const warnings = [];
  const workspace = new Workspace({ root, stores, state: [stores], warn: (text) => warnings.push(text), ...options });
  const sh = (line) => execSync(line, { cwd: root, stdio: "pipe", shell: "bash" });
  async function turn(line, by = "command") {
    await workspace.beginTurn();
    await workspace.watch(by, async () => sh(line));
    await workspace.endTurn();
  }
  async function undo(undoOptions) {
    const plan = await planUndo(workspace.store, undoOptions);
    if (!plan) return undefined;
    const restored = await applyUndo(workspace.store, plan);
    expect(restored.failures).toEqual([]);
    const left = Object.fromEntries(plan.left.map(({ path, reason }) => [relative(root, path), reason]));
    return { ...plan, left, isWhole: !isIncomplete(plan, restored) };
  }
  return { root, stores, workspace, warnings, sh, turn, undo, tree: () => treeOf(root) };
}
