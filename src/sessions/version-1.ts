import type { Entry } from "../core/transcript.js";
import type { SessionRecord } from "./records.js";

// Version 1 had no fields for these two facts, only the words that it wrote.
const UNDONE = "The user undid your last changes to:";
const PLANNING = "Planning: you can only read. Look at the files, then reply with a plan. Change nothing.";

export function fromVersion1(record: SessionRecord): SessionRecord {
  if (record.type === "entry") return { ...record, entry: withFields(record.entry) };
  return record.type === "compaction" ? { ...record, entries: record.entries.map(withFields) } : record;
}

function withFields<Known extends Entry>(entry: Known): Known {
  if (entry.role === "notice" && entry.text.startsWith(UNDONE)) return { ...entry, passive: true };
  return entry.role === "user" && entry.preface?.endsWith(PLANNING) ? { ...entry, planning: true } : entry;
}
