import { randomBytes } from "node:crypto";
import { readdir, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { codeOf, messageOf, UsageError } from "../core/errors.js";
import { lockSession } from "./lock.js";
import { readLog } from "./log-reader.js";

const EXTENSION = ".ndjson";

export interface SessionSummary {
  readonly id: string;
  readonly path: string;
  readonly updatedAt: string;
  readonly bytes: number;
  readonly workspace?: string;
  /** The user's first message. */
  readonly task?: string;
  /** Why the log cannot be opened. */
  readonly problem?: string;
}

export function newSessionId(): string {
  return randomBytes(6).toString("hex");
}

export function sessionFolder(logPath: string): string {
  return logPath.slice(0, -EXTENSION.length);
}

/** The folder of all sessions. */
export class SessionStore {
  constructor(private readonly directory: string) {}

  pathOf(id: string): string {
    return join(this.directory, id + EXTENSION);
  }

  /** The log of the session with this id, or whose id starts with it. */
  async find(id: string): Promise<string> {
    const ids = await this.#ids();
    const [match, other] = ids.includes(id) ? [id] : ids.filter((known) => id !== "" && known.startsWith(id));
    if (match === undefined) throw new UsageError(`There is no session "${id}": "curb sessions" lists them.`);
    if (other !== undefined) throw new UsageError(`More than one session starts with "${id}": give more of the id.`);
    return this.pathOf(match);
  }

  async findLatest(workspace: string): Promise<string> {
    for await (const summary of this.list()) if (summary.workspace === workspace && summary.task) return summary.path;
    throw new UsageError(`There is no session to continue in ${workspace}: "curb sessions" lists all, for --resume.`);
  }

  /** Latest first. Reads only the start of each log, and only when it is asked for. */
  async *list(): AsyncGenerator<SessionSummary> {
    const paths = (await this.#ids()).map((id) => this.pathOf(id));
    const files = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
    for (const { path, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      const start = await readStart(path).catch((error: unknown) => ({ problem: messageOf(error) }));
      yield { id: basename(path, EXTENSION), path, updatedAt: stats.mtime.toISOString(), bytes: stats.size, ...start };
    }
  }

  async remove(path: string): Promise<void> {
    const unlock = await lockSession(path);
    try {
      await rm(sessionFolder(path), { recursive: true, force: true });
      await rm(path);
    } finally {
      unlock();
    }
  }

  async #ids(): Promise<string[]> {
    const names = await readdir(this.directory).catch((error: unknown) =>
      codeOf(error) === "ENOENT" ? [] : Promise.reject(error),
    );
    return names.filter((name) => name.endsWith(EXTENSION)).map((name) => basename(name, EXTENSION));
  }
}

async function readStart(path: string): Promise<Pick<SessionSummary, "workspace" | "task">> {
  let workspace: string | undefined;
  for await (const line of readLog(path)) {
    if (line.kind === "header") workspace = line.header.workspace;
    if (line.kind !== "record") continue;
    const { record } = line;
    const entries = record.type === "compaction" ? record.entries : record.type === "entry" ? [record.entry] : [];
    const task = entries.find((entry) => entry.role === "user")?.text;
    if (task !== undefined) return { workspace, task };
  }
  return { workspace };
}
