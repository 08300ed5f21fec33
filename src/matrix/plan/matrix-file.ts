import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { variableName } from "../../config/safety-schema.js";
import type { Settings } from "../../config/schema.js";
import { validateSettings } from "../../config/validate.js";
import { UsageError } from "../../core/errors.js";
import { readVersioned } from "../json-file.js";
import { parseIds, type Selection } from "../tasks/choose.js";
import { type OutsideHarness, requireSafePrompt } from "./outside-harness.js";

const MATRIX_VERSION = 1;

/** A day, far below the longest delay that a timer takes. */
export const timeoutSchema = z.number().positive().max(86_400);
export const seedsSchema = z.int().min(1).max(1000);
export const drawSchema = z.int().min(1);
export const drawSeedSchema = z.int().min(0);
export const idsSchema = z.string().refine(parseIds, 'use numbers and ranges, as in "0-79,85"').transform(parseIds);

const text = z.string().min(1);
const fileSchema = z
  .strictObject({
    tasks: z.array(text).min(1),
    ids: idsSchema,
    hunks: drawSchema,
    draw: drawSchema,
    drawSeed: drawSeedSchema,
    seeds: seedsSchema,
    timeout: timeoutSchema,
    servers: z.array(text).min(1),
    models: z.array(text).min(1),
    engines: z.array(text).min(1),
    thinking: z.array(z.union([text, z.number()])).min(1),
    variables: z.array(variableName),
    settings: z.record(z.string(), z.unknown()),
    arms: z.array(
      z.looseObject({
        name: z.string().regex(/^\P{Cc}{1,40}$/u, "use one line of up to 40 characters"),
        bare: z.boolean().optional(),
        variables: z.array(variableName).optional(),
        command: z.array(z.string()).min(1).optional(),
        warmUp: z.array(z.string()).min(1).optional(),
        env: z.record(z.string(), z.string()).optional(),
      }),
    ),
  })
  .partial()
  .extend({ version: z.literal(MATRIX_VERSION) });

export interface Variant {
  readonly name: string;
  readonly settings: Settings;
  /** One plain request in place of the agent. */
  readonly bare?: boolean;
  readonly outside?: OutsideHarness;
  /** The variables that its programs get although they hold credentials. */
  readonly variables?: readonly string[];
}

export type Axis = "server" | "model" | "engine" | "thinking";

/** What a file or the flags ask for. */
export interface Matrix extends Selection {
  readonly tasks?: readonly string[];
  /** What paths among the tasks are relative to. */
  readonly tasksFolder?: string;
  readonly seeds?: number;
  readonly timeout?: number;
  /** The credentials that every arm gets. */
  readonly variables?: readonly string[];
  /** For each axis, one setting a value. */
  readonly axes: Partial<Record<Axis, readonly Settings[]>>;
  readonly settings: Settings;
  readonly variants: readonly Variant[];
}

/** Paths in the file are relative to its folder. */
export function readMatrixFile(path: string): Matrix {
  const file = readVersioned(path, fileSchema, MATRIX_VERSION, "see docs/bench.md for the format");
  const folder = dirname(resolve(path));

  function checked(values: Record<string, unknown>, label: (key: string) => string): Settings {
    const settings = validateSettings(values, (key) => `"${label(key)}" in ${path}`);
    const { model, apiKey, server } = settings;
    if (apiKey && !server) throw new UsageError(`"${label("apiKey")}" in ${path} needs "server" beside it.`);
    return model && existsSync(resolve(folder, model)) ? { ...settings, model: resolve(folder, model) } : settings;
  }
  const axis = (key: Axis, name: "servers" | "models" | "engines" | "thinking"): Settings[] | undefined =>
    file[name]?.map((value) => checked({ [key]: value }, () => name));

  const variants = (file.arms ?? []).map(
    ({ name, bare, command, warmUp, env, variables, ...values }, index): Variant => {
      const where = `The arm "${name}" in ${path}`;
      const settings = checked(values, (key) => `arms.${index}.${key}`);
      if (settings.seed !== undefined)
        throw new UsageError(`${where} sets "seed", which arms share: move it to "settings".`);
      if (!command) {
        const extra = env ? "env" : warmUp && "warmUp";
        if (extra) throw new UsageError(`${where} has "${extra}", which only an outside harness takes: add "command".`);
        return { name, settings, bare, variables };
      }
      const stray = Object.keys({ ...settings, ...(bare && { bare }) }).find(
        (key) => key !== "model" && key !== "server",
      );
      if (stray) throw new UsageError(`${where} is an outside harness, which never sees "${stray}": remove it.`);
      const outside = { command, warmUp, env: env ?? {}, folder };
      requireSafePrompt(outside, where);
      return { name, settings, outside, variables };
    },
  );

  return {
    tasks: file.tasks,
    tasksFolder: folder,
    ids: file.ids,
    hunks: file.hunks,
    draw: file.draw,
    drawSeed: file.drawSeed,
    seeds: file.seeds,
    timeout: file.timeout,
    variables: file.variables,
    axes: {
      server: axis("server", "servers"),
      model: axis("model", "models"),
      engine: axis("engine", "engines"),
      thinking: axis("thinking", "thinking"),
    },
    settings: checked(file.settings ?? {}, (key) => `settings.${key}`),
    variants,
  };
}
