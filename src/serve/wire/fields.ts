import { z } from "zod";
import { isRecord, parseJson } from "../../core/json.js";
import type { Sampling } from "../../core/sampling.js";
import { clip } from "../../core/text.js";
import { invalid, unsupported } from "../errors.js";
import type { ToolChoice } from "../request.js";

const MAX_STOPS = 64;
const MAX_INT32 = 2 ** 31 - 1;

export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined);

/** Not a copy, since the digits of its numbers are kept by the object's identity. */
export const jsonSchema = z.custom<Record<string, unknown>>(isRecord, "expected a JSON Schema object");

/** Any name that every call format can spell. */
export const toolName = z
  .string()
  .regex(
    /^[^\p{Cc}\p{Cs}<>{}"\\]{1,256}$/u,
    'use 1 to 256 characters, with no control character and none of < > { } " \\',
  );

export const toolSchema = z.preprocess((value) => (isRecord(value) ? value : undefined), jsonSchema.optional());

/** The arguments of a past call. Ones that were cut off stay visible, as text. */
export const pastArguments = z
  .unknown()
  .optional()
  .transform((value): Record<string, unknown> => {
    const parsed = typeof value === "string" ? parseJson(value.trim() || "{}") : (value ?? {});
    return isRecord(parsed) ? parsed : { unreadable_arguments: value };
  });

/** A negative cap is none. */
export const maxTokens = z.number().transform((cap) => (cap < 0 ? undefined : Math.max(1, Math.trunc(cap))));

export const stops = z.preprocess(
  (value) => [value].flat().filter((stop) => stop !== "" && stop !== null),
  z.array(z.string().max(1024)).max(MAX_STOPS),
);

const within = (min: number, max: number): z.ZodType<number> =>
  z.number().transform((value) => Math.min(Math.max(value, min), max));

/** Values out of range are clamped, as llama-server does it. */
export const samplingFields = z.object({
  temperature: within(0, MAX_INT32),
  top_p: within(0, 1),
  top_k: within(0, MAX_INT32).transform(Math.trunc),
  min_p: within(0, 1),
  presence_penalty: within(-MAX_INT32, MAX_INT32),
});

export function samplingOf(fields: Partial<z.infer<typeof samplingFields>>): Partial<Sampling> {
  const { temperature, top_p, top_k, min_p, presence_penalty } = fields;
  const all = { temperature, topP: top_p, topK: top_k, minP: min_p, presencePenalty: presence_penalty };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

export function wordChoice(word: "auto" | "none" | "required", parallel: boolean): ToolChoice {
  return { names: word === "none" ? [] : undefined, required: word === "required", parallel };
}

/** Fields that a client would be misled to see ignored: the values that ask for nothing, and what to do otherwise. */
export type Unsupported = Readonly<Record<string, readonly [z.ZodType, string]>>;

export function refuseUnsupported(body: Record<string, unknown>, fields: Unsupported): void {
  for (const [name, [harmless, advice]] of Object.entries(fields)) {
    if (name in body && !harmless.safeParse(body[name]).success) {
      throw unsupported(name, `This value of "${name}" is not supported: ${advice}.`);
    }
  }
}

/** `at` is where the value stands in the body. */
export function parseAs<Output>(shape: z.ZodType<Output>, value: unknown, at: readonly PropertyKey[] = []): Output {
  const parsed = shape.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const param = z.core.toDotPath([...at, ...(issue?.path ?? [])]);
  throw invalid(param, `${param}: ${clip(issue?.message ?? "invalid", 300)}.`);
}

/** Something with a `type`, whose other fields are read once that is known. */
export const typed = z.looseObject({ type: z.string().nullish() });
export type Typed = z.infer<typeof typed>;

export const toolList = z.array(typed).max(512);
