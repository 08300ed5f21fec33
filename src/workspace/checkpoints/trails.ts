import { compareText } from "../../core/text.js";
import { permissionsOf, sameContent, sameVersion, type Version, withMode } from "../snapshots/version.js";
import type { LoggedChange } from "./checkpoint.js";

/** The versions that one path went through with nobody else's in between, oldest first. */
export interface Trail {
  readonly path: string;
  /** The first is the one to go back to. */
  readonly versions: [Version, ...Version[]];
  /** Someone else changed it in between, so the first version is theirs. There is no going back past that. */
  readonly interrupted: boolean;
}

export function isCurbs({ by }: LoggedChange): boolean {
  return by !== "unknown";
}

export function trailsOf(changes: readonly LoggedChange[]): Trail[] {
  const trails = new Map<string, Trail>();
  for (const { path, before, after } of changes) {
    const trail = trails.get(path);
    if (!trail || !passedThrough(trail, before)) {
      trails.set(path, { path, versions: [before, after], interrupted: trail !== undefined });
      continue;
    }
    trail.versions[0] = goalOf(trail, before);
    trail.versions.push(after);
  }
  return [...trails.values()].sort((a, b) => compareText(a.path, b.path));
}

/** Any version counts and not only the last, since a write is logged first and may then have failed. */
export function passedThrough({ versions }: Trail, version: Version): boolean {
  return versions.findLast((each) => sameContent(each, version)) !== undefined;
}

/** The version to go back to from `present`. A mode that someone else has set stays. */
export function goalOf({ versions }: Trail, present: Version): Version {
  const [first] = versions;
  const isOwnMode = versions.findLast((each) => sameVersion(each, present)) !== undefined;
  return isOwnMode || first?.kind !== present?.kind ? first : withMode(first, permissionsOf(present));
}

/** For each path that ends up different, its first `before` and its last `after`. */
export function netChanges(changes: readonly LoggedChange[]): LoggedChange[] {
  const byPath = new Map<string, LoggedChange>();
  for (const change of changes) {
    const earlier = byPath.get(change.path);
    // A change that was taken back leaves no start behind, so what the user did after it is not counted.
    const start = earlier && !sameVersion(earlier.before, earlier.after) ? earlier : change;
    byPath.set(change.path, { ...start, after: change.after });
  }
  return [...byPath.values()]
    .filter(({ before, after }) => !sameVersion(before, after))
    .sort((a, b) => compareText(a.path, b.path));
}
