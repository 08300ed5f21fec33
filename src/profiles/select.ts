import { CurbError, UsageError } from "../core/errors.js";
import { GEMMA_CHANNEL } from "./gemma-channel.js";
import { PLAIN_JSON, PLAIN_XML } from "./plain.js";
import type { Profile } from "./profile.js";
import { QWEN_JSON, QWEN_XML, SMOLLM3 } from "./qwen-think.js";

/** A name's first profile is its default dialect. */
export const PROFILES: readonly Profile[] = [QWEN_JSON, QWEN_XML, SMOLLM3, GEMMA_CHANNEL, PLAIN_JSON, PLAIN_XML];

const NAMES = [...new Set(PROFILES.map(({ name }) => name))];

export function profileId({ name, dialect }: Profile): string {
  return `${name}:${dialect}`;
}

/** Every value that `--profile` takes. */
export const PROFILE_CHOICES: readonly string[] = [...NAMES, ...PROFILES.map(profileId)];

export function detectProfile(template: string): Profile | undefined {
  const has = (text: string): boolean => template.includes(text);
  if (has("<|turn>") && has("<|channel>")) return GEMMA_CHANNEL;
  if (!has("<|im_start|>")) return undefined;
  if (has("Reasoning Mode:")) return SMOLLM3;
  // ChatML turns around a call format of the model's own.
  if (/\btools\b/.test(template) && !has("<tool_call>")) return undefined;
  if (has("<function=")) return has("<think>") ? QWEN_XML : PLAIN_XML;
  return has("<think>") ? QWEN_JSON : PLAIN_JSON;
}

/** The profile that the user named, as `NAME` or `NAME:DIALECT`. The template decides whatever they left open. */
export function selectProfile(wanted: string | undefined, template: string | undefined): Profile {
  const detected = template === undefined ? undefined : detectProfile(template);
  if (wanted === undefined) {
    if (detected) return detected;
    const cause = template ? "No profile matches this model's chat template" : "This model has no chat template";
    throw new CurbError(
      `${cause}: if it speaks one of ${NAMES.join(", ")}, name that with --profile; otherwise run it in llama-server and use --engine chat.`,
    );
  }
  const candidates = PROFILES.filter((profile) => profile.name === wanted || profileId(profile) === wanted);
  const profile = candidates.find(({ dialect }) => dialect === detected?.dialect) ?? candidates[0];
  if (!profile) throw new UsageError(`There is no profile "${wanted}": use ${PROFILE_CHOICES.join(", ")}.`);
  return profile;
}
