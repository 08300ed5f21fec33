import { literally } from "../../core/patterns.js";
import type { Profile } from "../profile.js";
import { EOS, PREAMBLE, type Probe, WORDS } from "./probes.js";

/** What a template made of the probes. */
export interface Evidence {
  /** Each probe with its prompts: one for each form of it that the template took. */
  readonly probes: readonly (Probe & { readonly prompts: readonly string[] })[];
  readonly withoutSystemPrompt: string;
  /** Whether `enable_thinking` changes the prompt. */
  readonly hasSwitch: boolean;
  readonly knowsTools: boolean;
}

/** The first place where a template and a profile part ways. */
export interface Mismatch {
  /** The `head` is all before the user's first words. */
  readonly part: "head" | "turns";
  readonly template: string;
  readonly curb: string;
}

const [SHOWN_BEFORE, SHOWN_AFTER] = [24, 48];

/** Undefined where the profile writes what the template does, apart from its listed differences. */
export function compare(profile: Profile, evidence: Evidence): Mismatch | undefined {
  const { hasSwitch, knowsTools } = evidence;
  const lent = !knowsTools && profile.lendsCalls === true;
  const preamble = profile.renderPreamble(lent ? { ...PREAMBLE, tools: [] } : PREAMBLE);
  let inHead: Mismatch | undefined;
  for (const { entries, thinking, calls, prompts } of evidence.probes) {
    // With no switch in the template, curb turns thinking off by an empty thought.
    if (calls > (lent ? 0 : profile.maxCalls) || (!thinking && !hasSwitch)) continue;
    const segments = [...preamble, ...profile.renderEntries(entries, thinking ? "bounded" : "disabled")];
    const ours = takeApart(
      profile,
      segments
        .map(({ text }) => text)
        .join("")
        .slice(profile.bos?.length),
    );
    const theirs = prompts.map((prompt) => takeApart(profile, prompt.replaceAll(EOS, profile.framing.step[1].trim())));
    // A template with a switch may leave it to the model to open the thought.
    const opener = thinking && hasSwitch ? profile.framing.openings.thinking : "";
    const agreeing = theirs.find(({ turns }) => turns === ours.turns || turns + opener === ours.turns);
    if (!agreeing) return mismatch("turns", theirs[0]?.turns ?? "", ours.turns);
    if (agreeing.head !== ours.head) inHead ??= mismatch("head", agreeing.head, ours.head);
  }
  return inHead;
}

function takeApart({ differences = [], framing }: Profile, prompt: string): { head: string; turns: string } {
  const text = differences.reduce((each, [pattern, replacement]) => each.replace(pattern, replacement), prompt);
  const first = Math.max(0, text.indexOf(WORDS.first));
  const last = Math.max(first, text.indexOf(WORDS.last));
  // Templates differ in which past steps keep their empty thought. In curb's prompts all do.
  const marker = framing.openings.disabled.split("\n").filter(Boolean).map(literally);
  const past = text.slice(first, last);
  const history = marker.length > 0 ? past.replace(new RegExp(`${marker.join("\\n*")}\\n*`, "g"), "") : past;
  return { head: text.slice(0, first), turns: history + text.slice(last) };
}

function mismatch(part: Mismatch["part"], template: string, curb: string): Mismatch {
  let same = 0;
  while (same < curb.length && template[same] === curb[same]) same++;
  const around = (text: string): string => text.slice(Math.max(0, same - SHOWN_BEFORE), same + SHOWN_AFTER);
  return { part, template: around(template), curb: around(curb) };
}
