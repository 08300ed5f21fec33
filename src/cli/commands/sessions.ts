import { basename } from "node:path";
import { describeCorruption } from "../../assembly/resume.js";
import { statePaths } from "../../config/paths.js";
import { forgetConversations } from "../../engines/local/open.js";
import { loadLog } from "../../sessions/log-reader.js";
import { rewriteLog } from "../../sessions/rewrite.js";
import { SessionStore, sessionFolder } from "../../sessions/store.js";
import { type SessionContent, sessionAsText } from "../output/session-text.js";
import { jsonLine, printable, printableLine, warn } from "../output/terminal-text.js";
import { readSession } from "../read-session.js";

interface Format {
  readonly json?: boolean;
}

function openStore(): SessionStore {
  return new SessionStore(statePaths(process.env).sessions);
}

export async function listSessions({ json }: Format): Promise<void> {
  let count = 0;
  for await (const summary of openStore().list()) {
    const { id, updatedAt, workspace = "", task = "", problem } = summary;
    const when = new Date(updatedAt).toLocaleString("sv").slice(0, 16);
    const about = problem ? printableLine(problem) : `${printableLine(workspace)}  ${printableLine(task, 60)}`;
    process.stdout.write(json ? jsonLine(summary) : `${id}  ${when}  ${about}\n`);
    count++;
  }
  if (count === 0 && !json) process.stderr.write('No sessions yet: "curb run" starts one.\n');
}

export async function showSession(id: string, { json }: Format): Promise<void> {
  if (json) return exportSession(id, {});
  process.stdout.write(printable(sessionAsText(await readStored(id), "short")));
}

export async function exportSession(id: string, { markdown }: { readonly markdown?: boolean }): Promise<void> {
  const content = await readStored(id);
  process.stdout.write(markdown ? printable(sessionAsText(content, "whole")) : jsonLine(content, 2));
}

export async function removeSessions(ids: readonly string[]): Promise<void> {
  const store = openStore();
  for (const path of new Set(await Promise.all(ids.map((id) => store.find(id))))) {
    await store.remove(path);
    // Saved states hold a conversation's tokens too, and nothing says whose they are.
    await forgetConversations(statePaths(process.env).states);
    process.stdout.write(`Removed ${basename(sessionFolder(path))}.\n`);
  }
}

export async function compactSession(id: string): Promise<void> {
  const path = await openStore().find(id);
  const { bytesBefore, bytesAfter, corruptLinesKept } = await rewriteLog(path);
  if (corruptLinesKept > 0) warn(describeCorruption(path, (await loadLog(path)).corruptLines));
  process.stdout.write(`Rewrote ${basename(sessionFolder(path))}: ${bytesBefore} bytes are now ${bytesAfter}.\n`);
}

async function readStored(id: string): Promise<SessionContent> {
  return readSession(await openStore().find(id), warn);
}
