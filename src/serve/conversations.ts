import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import type { ToolCall } from "../core/calls.js";
import { isRecord } from "../core/json.js";
import { compareText } from "../core/text.js";
import type { ClientHistory } from "./history.js";
import type { OfferedTool, ServeRequest } from "./request.js";

/** Two conversations that look the same from outside. Either may be the one that goes on, so neither is recalled. */
const AMBIGUOUS = Symbol("ambiguous");

/** For each count of leading entries, a key that stands for all of them and for who sent them. */
export function historyKeys({ sender, tools }: ServeRequest, { system, entries }: ClientHistory): string[] {
  const listed = tools.filter(({ inHistory }) => !inHistory).map(({ param: _, ...tool }) => tool);
  const keys = [extend("", [sender, listed, system])];
  for (const [index, entry] of entries.entries()) {
    const key = keys[index] as string;
    keys.push(entry.role === "assistant" ? keyAfter(key, entry.prose, entry.calls, tools) : extend(key, entry));
  }
  return keys;
}

/** The key that a history will have once a client has added this answer, however it writes it back. */
export function keyAfter(
  key: string,
  prose: string,
  calls: readonly ToolCall[] = [],
  tools: readonly OfferedTool[] = [],
): string {
  return extend(key, [prose.trim(), calls.map((call) => essenceOf(call, tools))]);
}

/** Before it sends a call back, Claude Code fills in defaults, trims lines, and drops a `cd` to its own folder. */
function essenceOf({ name, args }: ToolCall, tools: readonly OfferedTool[]): ToolCall {
  const properties = tools.find((tool) => tool.name === name)?.schema?.properties;
  const isDefault = (key: string, value: unknown): boolean =>
    isRecord(properties) && isRecord(properties[key]) && isDeepStrictEqual(properties[key].default, value);
  const given = Object.entries(args).filter(([key, value]) => !isDefault(key, value));
  return { name, args: Object.fromEntries(given.map(([key, value]) => [key, tidied(value)])) };
}

function tidied(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return value
    .replace(/^cd \/\S+ && /, "")
    .split("\n")
    .map((line) => line.trimEnd());
}

function extend(key: string, value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => compareText(a, b))) : item;
  return createHash("sha256").update(key).update(JSON.stringify(value, sorted)).digest("base64");
}

/** What the server knows of a conversation and a client does not send back, found by the whole history up to it. */
export class Conversations<State extends {}> {
  readonly #states: LRUCache<string, State | typeof AMBIGUOUS>;

  constructor(capacity: number) {
    this.#states = new LRUCache({ maxSize: capacity });
  }

  remember(key: string, state: State, weight: number = 1): void {
    const known = this.#states.get(key);
    this.#states.set(key, known === undefined || isDeepStrictEqual(known, state) ? state : AMBIGUOUS, { size: weight });
  }

  /** The state after the longest known start of a history, and how many entries that start has. */
  recall(keys: readonly string[]): { readonly state: State; readonly covered: number } | undefined {
    for (let covered = keys.length - 1; covered > 0; covered--) {
      const state = this.#states.get(keys[covered] as string);
      if (state !== undefined && state !== AMBIGUOUS) return { state, covered };
    }
    return undefined;
  }

  forget(key: string): void {
    this.#states.delete(key);
  }
}
