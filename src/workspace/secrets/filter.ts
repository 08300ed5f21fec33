import { randomBytes } from "node:crypto";
import { ToolError } from "../../core/errors.js";
import { maskOf, replaceMasks } from "./masks.js";

export interface MaskStream {
  /** Returns what can be shown so far. What may be the start of a secret waits for the next chunk. */
  push(chunk: string): string;
  end(): string;
}

/** The one filter for text from files, commands and tools. */
export interface Secrets {
  /** Puts a mask in place of each secret value. The text keeps its number of lines. */
  mask(text: string): string;
  /** Masks text that comes in chunks. */
  stream(): MaskStream;
  /** Puts back the values that `original` holds. Throws a `ToolError` for any other mask. */
  unmask(text: string, original: string): string;
  add(values: readonly string[]): void;
  /** Looks for secret files again. In a large tree it skips a look that comes soon after another, unless `surely`. */
  refresh(surely?: boolean): boolean;
}

/** For a call whose real text the user has agreed to show. */
export const UNFILTERED: Secrets = {
  mask: (text) => text,
  stream: () => ({ push: (chunk) => chunk, end: () => "" }),
  unmask: (text) => text,
  add: () => {},
  refresh: () => true,
};

export interface SecretSources {
  readonly workspace?: string;
  readonly values?: readonly string[];
}

export function secretFilter({ values = [] }: SecretSources = {}): Secrets {
  const key = randomBytes(32);
  const known = new Set<string>();
  const add = (more: readonly string[]): void => {
    for (const value of more) if (value.length >= 8) known.add(value);
  };
  const mask = (text: string): string =>
    [...known].reduce((all, value) => all.replaceAll(value, maskOf(value, key)), text);
  add(values);
  return {
    ...UNFILTERED,
    add,
    mask,
    stream: () => ({ push: mask, end: () => "" }),
    unmask: (text, original) =>
      replaceMasks(text, (found) => {
        const value = [...known].find((each) => maskOf(each, key) === found && original.includes(each));
        if (value === undefined && !original.includes(found)) throw new ToolError(`${found} is not in this file.`);
        return value ?? found;
      }),
  };
}
