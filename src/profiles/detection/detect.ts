import { PROFILES } from "../families.js";
import { GEMMA_CHANNEL } from "../gemma-channel.js";
import { PLAIN_JSON, PLAIN_XML } from "../plain.js";
import { type Profile, profileId } from "../profile.js";
import { QWEN_JSON, QWEN_XML, SMOLLM3 } from "../qwen-think.js";
import { compare, type Evidence, type Mismatch } from "./compare.js";
import { FORMS, NO_SYSTEM_PROMPT, PREAMBLE, PROBES, templateInput, WORDS } from "./probes.js";
import { renderTemplate } from "./render-template.js";

export type Detection =
  | { readonly fit: "exact"; readonly profile: Profile }
  /** The template has a known family's markers, so the model runs, with a warning. */
  | { readonly fit: "loose"; readonly profile: Profile; readonly difference: string }
  /** With `profile`, the turns are that one's, and only what comes before them differs. */
  | { readonly fit: "none"; readonly profile?: Profile; readonly difference?: string };

/** Finds the profile that writes the probe conversations as the template does. */
export function detectProfile(template: string, cacheDir?: string): Detection {
  const marked = byMarkers(template);
  const evidence = gatherEvidence(template, cacheDir);
  if (typeof evidence === "string") {
    const difference = `The template cannot be rendered: ${JSON.stringify(evidence)}.`;
    return marked ? { fit: "loose", profile: marked, difference } : { fit: "none", difference };
  }

  const compared = [
    ...PROFILES.filter(({ byDefault }) => byDefault && evidence.withoutSystemPrompt.includes(byDefault)),
    ...PROFILES.filter(({ byDefault }) => !byDefault),
  ].map((profile) => ({ profile, mismatch: compare(profile, evidence) }));
  const exact = compared.find(({ mismatch }) => !mismatch);
  if (exact) return { fit: "exact", profile: exact.profile };

  const sameTurns = compared.filter(({ mismatch }) => mismatch?.part === "head");
  const nearest =
    (sameTurns.length > 0 ? sameTurns : compared).find(({ profile }) => profile === marked) ?? sameTurns[0];
  if (!nearest?.mismatch) return { fit: "none" };
  return {
    fit: marked ? "loose" : "none",
    profile: nearest.profile,
    difference: describe(nearest.mismatch, nearest.profile),
  };
}

/** The evidence, or why the template can't render even a plain chat. */
function gatherEvidence(template: string, cacheDir: string | undefined): Evidence | string {
  const inputs = PROBES.map(({ entries, thinking, calls }) =>
    FORMS.filter((form) => calls > 0 || form !== "results-in-step").map((form) =>
      templateInput(PREAMBLE, entries, thinking, form),
    ),
  );
  const [bare, ...renderings] = renderTemplate(template, [NO_SYSTEM_PROMPT, ...inputs.flat()], cacheDir);
  const [first] = renderings;
  const probes = PROBES.map((probe, index) => ({
    ...probe,
    prompts: renderings.splice(0, inputs[index]?.length).filter((each) => typeof each === "string"),
  }));
  const [on, off] = probes.map(({ prompts }) => prompts[0]);
  if (on === undefined && typeof first === "object") return first.error;

  const shows = (word: string): boolean => probes.some(({ prompts }) => prompts.some((each) => each.includes(word)));
  return {
    probes,
    withoutSystemPrompt: typeof bare === "string" ? bare : "",
    hasSwitch: off !== undefined && off !== on,
    knowsTools: shows(WORDS.tool) || shows(WORDS.argument),
  };
}

/** The family that a template's text points to, whatever it renders. */
function byMarkers(template: string): Profile | undefined {
  const has = (text: string): boolean => template.includes(text);
  if (has("<|turn>") && has("<|channel>")) return GEMMA_CHANNEL;
  if (!has("<|im_start|>")) return undefined;
  if (has("Reasoning Mode:")) return SMOLLM3;
  // ChatML turns around a call format of the model's own.
  if (/\btools\b/.test(template) && !has("<tool_call>")) return undefined;
  if (has("<function=")) return has("<think>") ? QWEN_XML : PLAIN_XML;
  return has("<think>") ? QWEN_JSON : PLAIN_JSON;
}

function describe({ template, curb }: Mismatch, profile: Profile): string {
  return `Where the template writes ${JSON.stringify(template)}, ${profileId(profile)} writes ${JSON.stringify(curb)}.`;
}
