import { createReadStream } from "node:fs";
import { CurbError } from "../core/errors.js";
import { isRecord, parseJson } from "../core/json.js";
import { decodeRecord } from "./codec.js";
import { History } from "./history.js";
import { FORMAT_VERSION, type Header, headerSchema, type SessionRecord } from "./records.js";
import { fromVersion1 } from "./version-1.js";

/** Follows a line that a crash cut short, and so tells it from one that was damaged later. */
const TORN_MARK = '{"type":"torn"}';

export type LogLine =
  | { readonly kind: "header"; readonly text: string; readonly header: Header }
  | { readonly kind: "record"; readonly text: string; readonly record: SessionRecord }
  | { readonly kind: "corrupt"; readonly text: string; readonly number: number }
  /** The last item. `lead` must be written before the next record. */
  | { readonly kind: "end"; readonly lead: string };

export interface LoadedLog {
  readonly header: Header;
  readonly history: History;
  /** The numbers of lines that are neither records nor torn. */
  readonly corruptLines: readonly number[];
  readonly lead: string;
}

/** `as: "lived"` gives all that happened, where the log still has it, instead of what the model now sees. */
export async function loadLog(path: string, as: "prompt" | "lived" = "prompt"): Promise<LoadedLog> {
  const history = new History();
  const corruptLines: number[] = [];
  let header: Header | undefined;
  let lead = "";
  for await (const line of readLog(path)) {
    if (line.kind === "header") header = line.header;
    else if (line.kind === "corrupt") corruptLines.push(line.number);
    else if (line.kind === "end") lead = line.lead;
    else if (as === "prompt" || !forgets(line.record) || history.entries.length === 0)
      history.apply(header?.version === 1 ? fromVersion1(line.record) : line.record);
  }
  return { header: header as Header, history, corruptLines, lead };
}

function forgets({ type }: SessionRecord): boolean {
  return type === "compaction" || type === "attempt";
}

/** The header comes first, or it throws. Torn lines are left out. */
export async function* readLog(path: string): AsyncGenerator<LogLine> {
  let number = 0;
  let suspect: LogLine | undefined;
  for await (const { text, ended } of linesOf(path)) {
    number++;
    const record = number > 1 ? decodeRecord(text) : undefined;
    const isMark = text.trim() === TORN_MARK;
    if (suspect && !isMark) yield suspect;
    suspect = undefined;
    const unreadable = number > 1 && !record && !isMark && text.trim() !== "";

    if (number === 1) yield { kind: "header", text, header: parseHeader(text, path) };
    else if (record) yield { kind: "record", text, record };
    else if (unreadable) suspect = { kind: "corrupt", text, number };
    if (!ended) yield { kind: "end", lead: text === "" ? "" : unreadable ? `\n${TORN_MARK}\n` : "\n" };
  }
}

function parseHeader(line: string, path: string): Header {
  const stored = parseJson(line);
  if (isRecord(stored) && typeof stored.version === "number" && stored.version > FORMAT_VERSION) {
    throw new CurbError(
      `${path} has format version ${stored.version}, but this curb reads up to ${FORMAT_VERSION}: upgrade curb to open it.`,
    );
  }
  const { data } = headerSchema.safeParse(stored);
  if (!data)
    throw new CurbError(`${path} has no whole session header on line 1: mend that line, or remove the session.`);
  return data;
}

/** Ends with the text after the last line break, which is empty in a whole log. */
async function* linesOf(path: string): AsyncGenerator<{ text: string; ended: boolean }> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of createReadStream(path, { highWaterMark: 256 * 1024 })) {
    const [first = "", ...more] = decoder.decode(chunk, { stream: true }).split("\n");
    text += first;
    for (const next of more) {
      yield { text, ended: true };
      text = next;
    }
  }
  yield { text: text + decoder.decode(), ended: false };
}
