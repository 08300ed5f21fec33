import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isMissing } from "../files/paths.js";
import { stampOf } from "../files/stamp.js";
import { isProtectedName } from "../protected.js";
import { isSecret, mayBeSecret, mayHoldSecrets } from "../secrets.js";

/** The shallowest are looked at first. */
const MAX_FOLDERS = 20_000;
/** Installed code. The certificates and test keys in it are public, and programs need them. */
const SKIPPED = new Set([".git", "node_modules", "site-packages", "__pycache__"]);

export interface GuardedPaths {
  readonly secrets: string[];
  /** Files that are no secrets, but may hold some. */
  readonly settings: string[];
  readonly protected: string[];
}

interface Listing extends GuardedPaths {
  readonly stamp: string | undefined;
  readonly folders: string[];
}

/** Finds secrets and protected files. It runs before each command, so it reads only the folders that have changed. */
export class GuardScanner {
  readonly #listings = new Map<string, Listing>();

  /** How many folders it has read. */
  get size(): number {
    return this.#listings.size;
  }

  /** At a `depth` of 1, only the root's own entries. Links to folders are not followed. */
  scan(root: string, depth: number, enters: (folder: string) => boolean = () => true): GuardedPaths {
    const found: GuardedPaths = { secrets: [], settings: [], protected: [] };
    let [level, room] = [[root], MAX_FOLDERS];
    for (let left = depth; left > 0 && level.length > 0; left--) {
      const listings = level.map((folder) => this.#list(folder));
      found.secrets.push(...listings.flatMap((listing) => listing.secrets));
      found.settings.push(...listings.flatMap((listing) => listing.settings));
      found.protected.push(...listings.flatMap((listing) => listing.protected));
      room -= level.length;
      level = listings.flatMap(({ folders }) => folders.filter(enters)).slice(0, room);
    }
    return found;
  }

  #list(folder: string): Listing {
    let entries: Dirent[];
    let stamp: string | undefined;
    const known = this.#listings.get(folder);
    try {
      stamp = stampOf(statSync(folder));
      if (known && stamp && known.stamp === stamp) return known;
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      // A command can make a folder unreadable, and the next can open it again. One that was never read is hidden whole.
      return known ?? { stamp, secrets: isMissing(error) ? [] : [folder], settings: [], protected: [], folders: [] };
    }
    const listing: Listing = { stamp, secrets: [], settings: [], protected: [], folders: [] };
    const inSecret = isSecret(`${folder}/`);
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (isProtectedName(entry.name)) listing.protected.push(path);
      if (entry.name === ".git") listing.settings.push(join(path, "config"));
      else if (!entry.isDirectory() && mayHoldSecrets(entry.name)) listing.settings.push(path);
      if (inSecret || (mayBeSecret(entry.name) && isSecret(entry.isDirectory() ? `${path}/` : path)))
        listing.secrets.push(path);
      else if (entry.isDirectory() && !SKIPPED.has(entry.name)) listing.folders.push(path);
    }
    this.#listings.set(folder, listing);
    return listing;
  }
}
