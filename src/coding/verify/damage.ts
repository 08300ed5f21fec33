import { type Outline, outlineOf } from "../../workspace/symbols/outline.js";

export interface Damage {
  /** Set where the file parsed before, or is new, and does not now. */
  readonly broken?: Outline;
  readonly dropped: readonly string[];
}

/** What a change does to a file's structure. */
export async function damageOf(name: string, before: string | undefined, after: string): Promise<Damage> {
  const [old, now] = [before ? await outlineOf(name, before) : undefined, await outlineOf(name, after)];
  if (!now) return { dropped: [] };
  if (!now.parses) return { broken: old?.parses === false ? undefined : now, dropped: [] };
  const kept = new Set(now.names);
  return { dropped: [...new Set(old?.names)].filter((each) => !kept.has(each)) };
}
