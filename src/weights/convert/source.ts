import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { CurbError } from "../../core/errors.js";
import { unconvertible } from "../errors.js";
import { readFileStart } from "../file-start.js";

/** A model in the layout that the transformers library saves. */
export interface Source {
  readonly folder: string;
  /** What messages call it. */
  readonly label: string;
}

/** Undefined if there is no such file. A byte order mark is dropped. */
export async function readSourceText({ folder }: Source, name: string): Promise<string | undefined> {
  const path = join(folder, name);
  if (!existsSync(path)) return undefined;
  await readFileStart(path);
  return new TextDecoder().decode(await readFile(path));
}

export async function readJson<T>(source: Source, name: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await readSourceText(source, name);
  return text === undefined ? undefined : parseSourceJson(source, name, text, schema);
}

export function parseSourceJson<T>({ label }: Source, name: string, text: string, schema: z.ZodType<T>): T {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new CurbError(`${name} in ${label} holds damaged JSON; download it again.`);
  }
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw unconvertible(label, `${[name, issue?.path.join(".")].join(" ").trim()}: ${issue?.message}`);
}
