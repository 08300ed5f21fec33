import { clip, counted, fitLines } from "../../core/text.js";
import type { Skill } from "./skill-file.js";

/** Every cold start reads the list, so it gets about a sixteenth of the context, and no more than this. */
const MAX_CHARS = 8000;
/** A shorter line no longer says when a skill applies. */
const LEAST_LINE_CHARS = 120;

export interface Catalog {
  readonly listed: readonly Skill[];
  readonly text: string;
}

/** What the prompt says of the skills. Where they don't fit, descriptions are cut, and then the last skills are left out. */
export function catalogOf(skills: readonly Skill[], contextSize: number, warn: (message: string) => void): Catalog {
  const limit = Math.min(MAX_CHARS, Math.floor(contextSize / 4));
  const offered = skills.filter(({ onlyByUser }) => !onlyByUser);
  const whole = offered.map(({ name, description }) => `- ${name}: ${description}`);
  const fitting = (lines: readonly string[]): string[] => fitLines(lines, Infinity, limit);
  const share = Math.max(LEAST_LINE_CHARS, Math.floor(limit / whole.length) - 1);
  const lines = fitting(whole).length === whole.length ? whole : fitting(whole.map((line) => clip(line, share)));
  const left = offered.slice(lines.length);
  if (left.length > 0) {
    warn(
      `The list of skills may have ${limit} characters, so the model is not told of ${counted(left.length, "skill")}, from ${left[0]?.name} on. /NAME still runs them.`,
    );
  }
  return { listed: offered.slice(0, lines.length), text: lines.join("\n") };
}
