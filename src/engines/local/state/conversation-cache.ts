import { rm, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CurbError, codeOf, messageOf } from "../../../core/errors.js";
import { commonPrefixLength } from "../../request.js";
import { readStateTokens } from "./state-file.js";
import { type FileWork, keyOf, StateFolder, type StateStore } from "./state-folder.js";

const FOLDER = "conversations";
const MAX_BYTES = 8 * 1024 ** 3;
const MAX_ENTRIES = 16;
/** A cache must not take the last of a disk from the session's log and the user's files. */
const DISK_RESERVE_BYTES = 1024 ** 3;
/** Another conversation that merely opens alike is not worth loading whole. */
const MIN_USED_SHARE = 1 / 8;
/** An entry of which a new one repeats this much is an earlier state of the same conversation. */
const SUPERSEDED_SHARE = 0.9;

interface Entry {
  readonly path: string;
  readonly length: number;
  /** How many leading tokens it shares with the tokens asked about. */
  readonly common: number;
}

/** Deletes every saved conversation, of any model. System prefixes stay. */
export async function forgetConversations(stateCacheDir: string): Promise<void> {
  const directory = join(stateCacheDir, FOLDER);
  await rm(directory, { recursive: true, force: true }).catch((error: unknown) => {
    if (codeOf(error) === "ENOTDIR") return;
    throw new CurbError(`Cannot delete the saved conversations: ${messageOf(error)}. Delete ${directory} yourself.`);
  });
}

/** Evaluated conversations on disk, found by how a prompt starts. They have their own folder and their own bound. */
export class ConversationCache {
  private readonly folder: StateFolder;
  private readonly key: string;

  /** Unless the model `canRewind`, a state serves only prompts that start with all of it. */
  constructor(
    private readonly store: StateStore,
    private readonly canRewind: boolean,
    private readonly contextSize: number,
  ) {
    this.folder = new StateFolder(join(store.directory, FOLDER), MAX_BYTES, MAX_ENTRIES);
    this.key = keyOf(store.identity);
  }

  /** Calls `read` with the sound file that covers most of `tokens`, if that beats the `known` ones. */
  async restore(tokens: readonly number[], known: number, read: FileWork): Promise<void> {
    for (const { path, length, common } of await this.entriesBy(tokens)) {
      const isUsable = length <= this.contextSize && (this.canRewind || common === length);
      const pays = common > known && common - known >= (length - known) * MIN_USED_SHARE;
      if (isUsable && pays && (await this.folder.read(path, read))) return;
    }
  }

  /** Keeps the file of about `bytes` that `write` fills, in place of the conversation's earlier states. */
  async save(tokens: readonly number[], sharedPrefix: number, bytes: number, write: FileWork): Promise<boolean> {
    if ((await freeBytes(this.store.directory)) < bytes + DISK_RESERVE_BYTES) return false;
    const entries = await this.entriesBy(tokens);
    const saved = await this.folder.write(this.key, write);
    if (!saved) return false;
    // The new state ends in output that a crash can keep out of the session, and then only the one before it fits.
    const fallback = this.canRewind
      ? undefined
      : entries.find(({ length, common }) => common === length && length < tokens.length);
    for (const { path, length, common } of entries) {
      const isSuperseded = common - sharedPrefix >= (length - sharedPrefix) * SUPERSEDED_SHARE;
      if (isSuperseded && path !== saved && path !== fallback?.path) await this.folder.remove(path);
    }
    await this.folder.evict(saved);
    return true;
  }

  /** Those with most in common come first. */
  private async entriesBy(tokens: readonly number[]): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const path of await this.folder.pathsOf(this.key)) {
      const held = await readStateTokens(path).catch(() => this.folder.remove(path));
      if (held) entries.push({ path, length: held.length, common: commonPrefixLength(held, tokens) });
    }
    return entries.sort((a, b) => b.common - a.common || a.length - b.length);
  }
}

/** The space on the disk that holds `path`, or would hold it. */
async function freeBytes(path: string): Promise<number> {
  const disk = await statfs(path).catch(() => undefined);
  if (disk) return disk.bavail * disk.bsize;
  return dirname(path) === path ? 0 : freeBytes(dirname(path));
}
