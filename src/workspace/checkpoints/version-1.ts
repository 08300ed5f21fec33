// Format 1 kept contents in a git repository, and every turn in one JSON file.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inflateSync } from "node:zlib";
import { CurbError, messageOf } from "../../core/errors.js";
import { isInside } from "../files/paths.js";
import { nameOfBytes } from "../files/raw-names.js";
import { pathOutside } from "../process/trusted-path.js";
import { changesBetween } from "../snapshots/tree.js";
import { type Change, modeOf, sameContent, statsOf, type Version, versionOf } from "../snapshots/version.js";
import type { Store } from "./store.js";

/** git's mode and object id, with a space between them. */
type OldVersion = string | null;

interface OldChange {
  readonly path: string;
  readonly before: OldVersion;
  readonly after: OldVersion;
}

interface OldTurn {
  readonly id: string;
  readonly at: number;
  readonly session?: string;
  readonly changes: readonly OldChange[];
  /** What that session changed in turns that were no longer kept. */
  readonly earlier?: readonly OldChange[];
  /** The files before a command that curb died in. */
  readonly pending?: { readonly tree: string; readonly uncovered: readonly string[] };
  readonly gap?: string;
  readonly undoneAt?: number;
}

const [PROGRAM, LINK] = ["100755", "120000"];
/** A file system's clock may lag the system's by a tick. */
const CLOCK_SLACK_MS = 20;

/** Safe to repeat after a crash, since the old files go last. The store's lock must be held. */
export async function migrateVersion1(store: Store): Promise<void> {
  const path = join(store.folder, "turns.json");
  if (!existsSync(path)) return;
  try {
    const { turns }: { turns: OldTurn[] } = JSON.parse(new TextDecoder().decode(readFileSync(path)));
    for (const { id, at, session, earlier } of turns) {
      if (earlier) await migrateTurn({ id: `${id}-earlier`, at: at - 1, session, changes: earlier }, store);
    }
    for (const turn of turns) await migrateTurn(turn, store);
  } catch (error) {
    throw new CurbError(`${path} can't be read (${messageOf(error)}). Remove its folder to start afresh.`);
  }
  await rm(path);
  await rm(join(store.folder, "git"), { recursive: true, force: true });
}

async function migrateTurn(turn: OldTurn, store: Store): Promise<void> {
  const { id, at, session, gap, undoneAt, pending } = turn;
  const files = turn.changes.map(({ path, before, after }) => ({
    path,
    before: convert(path, before, store),
    after: convert(path, after, store),
  }));
  const changes = [...newFolders(files, at, store.place.root), ...files];
  const checkpoint = store.create({ at, session, commit: "unknown" }, id);
  await rm(checkpoint.path, { force: true });
  checkpoint.append({ by: "command", changes, gap });
  if (pending) checkpoint.append({ by: "unknown", changes: await changesSince(pending, store) });
  if (undoneAt === undefined) return;
  const undone = changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
  checkpoint.append({ undoneFrom: checkpoint.mark, undoneAt, by: "restore", changes: undone });
}

/** git knew only whether a file may be run. The other bits are those of the file that is there, or the usual ones. */
function convert(path: string, old: OldVersion, store: Store): Version {
  if (old === null) return null;
  const [kind, id = ""] = old.split(" ");
  const object = inflateSync(readFileSync(join(store.folder, "git", "objects", id.slice(0, 2), id.slice(2))));
  const content = object.subarray(object.indexOf(0) + 1);
  if (kind === LINK) return { kind: "link", target: nameOfBytes(content) };
  const stats = statsOf(path);
  const bits = stats?.isFile() ? modeOf(stats) : 0o666 & ~process.umask();
  const runs = kind === PROGRAM;
  const mode = runs === Boolean(bits & 0o100) ? bits : runs ? bits | ((bits & 0o444) >> 2) : bits & ~0o111;
  return { kind: "file", mode, size: content.length, ino: 0, mtime: 0, hash: store.objects.put(content) };
}

/** git knew no folders, so one counts as the turn's if it holds a new file and was made after the turn began. */
function newFolders(files: readonly Change[], since: number, root: string): Change[] {
  const folders = new Map<string, Change>();
  for (const file of files.filter(({ before }) => before === null)) {
    for (let path = dirname(file.path); !isInside(path, root) && !folders.has(path); path = dirname(path)) {
      const stats = statsOf(path);
      if (!stats?.isDirectory() || stats.birthtimeMs < since - CLOCK_SLACK_MS) break;
      folders.set(path, { path, before: null, after: versionOf(path, stats) });
    }
  }
  // A path where a file became a folder, or the reverse, is one change.
  return [...folders.values()].filter(({ path }) => {
    const file = files.find((each) => each.path === path);
    if (file) Object.assign(file, { after: folders.get(path)?.after });
    return !file;
  });
}

async function changesSince({ tree, uncovered }: NonNullable<OldTurn["pending"]>, store: Store): Promise<Change[]> {
  const { root } = store.place;
  const env = { PATH: pathOutside([root]), GIT_DIR: join(store.folder, "git"), GIT_CONFIG_GLOBAL: "/dev/null" };
  const listing = execFileSync("git", ["ls-tree", "-r", "-z", tree], { env, maxBuffer: Infinity }).toString();
  const old = new Map(
    [...listing.matchAll(/(\d+) blob (\w+)\t([^\0]+)\0/g)].map(([, mode, id, name = ""]) => [
      join(root, name),
      `${mode} ${id}`,
    ]),
  );
  const { snapshot } = await store.snapshot();
  const present = changesBetween({ ...snapshot, children: new Map() }, snapshot, root)
    .filter(
      ({ path, after }) => after?.kind !== "folder" && !uncovered.some((name) => isInside(join(root, name), path)),
    )
    .map(({ path }) => path);
  return [...new Set([...old.keys(), ...present])]
    .map((path) => ({ path, before: convert(path, old.get(path) ?? null, store), after: store.objects.look(path) }))
    .filter(({ before, after }) => !sameContent(before, after));
}
