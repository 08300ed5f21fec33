import { describeCorruption } from "../assembly/resume.js";
import { loadLog } from "../sessions/log-reader.js";
import { readSidecars } from "../sessions/sidecars.js";
import { sessionFolder } from "../sessions/store.js";
import type { SessionContent } from "./output/session-text.js";

/** A stored session as it was lived, to show or to export. */
export async function readSession(path: string, warn: (message: string) => void): Promise<SessionContent> {
  const { header, history, corruptLines } = await loadLog(path, "lived");
  if (corruptLines.length > 0) warn(describeCorruption(path, corruptLines));
  // Token ids are only a cache.
  const entries = history.entries.map((entry) =>
    entry.role === "assistant" ? { ...entry, sampled: undefined, vocabulary: undefined } : entry,
  );
  return { header, entries, subagents: await readSidecars(sessionFolder(path), warn) };
}
