import { CurbError, UsageError } from "../core/errors.js";
import { detectProfile } from "./detection/detect.js";
import { PROFILES } from "./families.js";
import { type Profile, profileId } from "./profile.js";

export { PROFILES, profileId };

const NAMES = [...new Set(PROFILES.map(({ name }) => name))];

/** Every value that `--profile` takes. */
export const PROFILE_CHOICES: readonly string[] = [...NAMES, ...new Set(PROFILES.map(profileId))];

export class NoProfileError extends CurbError {
  override name = "NoProfileError";

  /** `reason` is the cause alone, without the ways out. */
  constructor(readonly reason: string) {
    super(
      `${reason} If the model speaks one of ${NAMES.join(", ")}, name that with --profile; otherwise run it in llama-server and use --engine chat.`,
    );
  }
}

export interface SelectOptions {
  readonly warn?: (message: string) => void;
  readonly cacheDir?: string;
}

/** The profile that the user named, as `NAME` or `NAME:DIALECT`. The template decides whatever they left open. */
export function selectProfile(
  wanted: string | undefined,
  template: string | undefined,
  options: SelectOptions = {},
): Profile {
  if (wanted === undefined) return byTemplate(template, options);
  const [first, ...others] = PROFILES.filter((profile) => profile.name === wanted || profileId(profile) === wanted);
  if (!first) throw new UsageError(`There is no profile "${wanted}": use ${PROFILE_CHOICES.join(", ")}.`);
  if (!template || others.length === 0) return first;
  const { profile: detected } = detectProfile(template, options.cacheDir);
  const named = [first, ...others];
  return named.find((profile) => profile === detected) ?? named.find(({ calls }) => calls === detected?.calls) ?? first;
}

function byTemplate(template: string | undefined, { warn, cacheDir }: SelectOptions): Profile {
  if (!template) throw new NoProfileError("This model has no chat template.");
  const detection = detectProfile(template, cacheDir);
  if (detection.fit === "exact") return detection.profile;
  const reason = ["No profile matches this model's chat template.", detection.difference].filter(Boolean).join(" ");
  if (detection.fit === "none") throw new NoProfileError(reason);
  const id = profileId(detection.profile);
  warn?.(
    `${reason} curb goes on with ${id}, the nearest. --profile ${id} hides this warning; on a llama-server, --engine chat uses the template itself.`,
  );
  return detection.profile;
}
