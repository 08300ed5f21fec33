import { posix } from "node:path";
import { SKILL_TOOL, type ToolCall } from "../../core/calls.js";
import { type Entry, replyOf, type SucceededCall, succeededCalls, writtenStep } from "../../core/transcript.js";
import { FETCH_TOOL } from "../../tools/fetch.js";

const FILE_TOOLS = ["read", "edit", "write"];

/** Notices, and calls with their results, that are of use only together. */
export type Group = readonly (Entry | ToolCall)[];

export interface FileGroup {
  readonly path: string;
  readonly calls: readonly ToolCall[];
}

/** What the model was told to follow, and which no summary replaces: this turn's skills, and folders' instructions. */
export function instructionGroups(entries: readonly Entry[]): Group[] {
  const loads = succeededCalls(entries.slice(turnStart(entries))).filter(({ call }) => call.name === SKILL_TOOL);
  const distinct = new Map(loads.map(({ call }) => [JSON.stringify(call.args), call])).values();
  const calls = [...distinct].sort((a, b) => Number("file" in a.args) - Number("file" in b.args));
  const notices = entries.filter((entry) => entry.role === "notice" && entry.folder).reverse();
  return [...calls, ...notices].map((each) => [each]);
}

/**
 * For each file that the model has seen, the calls that show it as it now is. First come the files that `notes` name or
 * that it has changed, and then those that it used last.
 */
export function fileGroups(entries: readonly Entry[], notes: string): FileGroup[] {
  const byPath = new Map<string, SucceededCall[]>();
  for (const each of succeededCalls(entries)) {
    const path = fileOf(each.call);
    if (path === undefined) continue;
    const calls = byPath.get(path) ?? [];
    calls.push(each);
    // The map is in the order of the latest use.
    byPath.delete(path);
    byPath.set(path, calls);
  }
  const ranked = [...byPath].reverse().flatMap(([path, all]) => {
    const calls = all.slice(latestView(all)).map(({ call }) => call);
    if (calls.every(({ name }) => name === "edit")) return [];
    const isChanged = all.some(({ call }) => call.name !== "read");
    const score = 2 * Number(notes.includes(path)) + Number(notes.includes(posix.basename(path))) + Number(isChanged);
    return [{ path, calls, score }];
  });
  return ranked.sort((a, b) => b.score - a.score);
}

/** A page counts as a file, since fetching it again may cost an approval. */
export function fileOf({ name, args: { path, url } }: ToolCall): string | undefined {
  if (name === FETCH_TOOL && typeof url === "string") return url;
  return FILE_TOOLS.includes(name) && typeof path === "string" ? posix.normalize(path) : undefined;
}

/** The chosen entries, and of the other steps only the chosen calls with their results. */
export function onlyChosen(entries: readonly Entry[], chosen: ReadonlySet<Entry | ToolCall>): Entry[] {
  return entries.flatMap((entry, index): Entry[] => {
    if (chosen.has(entry)) return [entry];
    const kept = succeededCalls(entries.slice(index, index + 2)).filter(({ call }) => chosen.has(call));
    if (kept.length === 0) return [];
    const [calls, results] = [kept.map(({ call }) => call), kept.map(({ result }) => result)];
    return [writtenStep("", calls), { role: "results", results }];
  });
}

/** The position of the call after which nothing earlier is needed to know the file. */
function latestView(calls: readonly SucceededCall[]): number {
  const reads = calls.filter(({ call }) => call.name === "read");
  const isPaged = reads.some(({ call }) => "offset" in call.args || "limit" in call.args);
  const longest = Math.max(0, ...reads.map(({ result }) => result.output.length));
  // A far shorter result may only refer to an earlier one.
  const showsAll = ({ call, result }: SucceededCall): boolean =>
    call.name === "write" || (call.name === "read" && !isPaged && 2 * result.output.length > longest);
  return Math.max(0, calls.findLastIndex(showsAll));
}

/** A message that was typed during a turn follows no reply, and so starts none. */
function turnStart(entries: readonly Entry[]): number {
  const latestMessage = entries.findLastIndex(({ role }) => role === "user");
  return entries.slice(0, latestMessage).findLastIndex(replyOf) + 1;
}
