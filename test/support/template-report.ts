import { Template } from "@huggingface/jinja";
import { detectProfile } from "../../src/profiles/detection/detect.js";
import { EOS, FORMS, PREAMBLE, templateInput } from "../../src/profiles/detection/probes.js";
import { byCurb, READ, results, step, TAG, user } from "./conversation.js";
import { realTemplate, realTemplateNames, sharedTemplateCache } from "./templates.js";

export const VERDICTS = ["right", "warned of", "refused", "wrong in silence"];

const CHAT = [user("First, hello."), step("", "Hello."), user("Two\nlines."), step("", "Yes."), user("Tag the file.")];
const EMPTY_THOUGHTS =
  /<\/?think>\s*|<\|channel>thought\n|<channel\|>|\[\/?THINK\]|<\|channel\|>analysis<\|message\|><\|end\|><\|start\|>assistant/g;

/**
 * A second opinion on a profile, with other conversations than detection's and none of the profile's own list of
 * differences. From the user's first words on, only empty thoughts may differ. What comes before is not
 * compared, and declares detection's simple tool, since @huggingface/jinja can't render Hermes's declaration of a list.
 */
export function rendersRightly(template, profile) {
  const turns = (prompt) => prompt.slice(prompt.indexOf(CHAT[0].text)).replace(EMPTY_THOUGHTS, "");
  const parsed = new Template(template);
  const prompts = (entries) =>
    FORMS.flatMap((form) => {
      try {
        return parsed.render(templateInput(PREAMBLE, entries, true, form)).replaceAll(EOS, "</s>");
      } catch {
        return [];
      }
    });
  const calls = [TAG, READ].slice(0, profile.maxCalls);
  const working = [...CHAT, step("", "", ...calls), results(...calls.map(({ name }) => [name, `"${name}"\nis done`]))];
  const showsCalls = prompts(working).some((prompt) => prompt.includes("é"));
  return [CHAT, ...(showsCalls ? [working] : [])].every((entries) =>
    prompts(entries)
      .map(turns)
      .includes(turns(byCurb(profile, entries))),
  );
}

/** What curb makes of each chat template. By default they are those in llama.cpp's source. */
export function reportOnTemplates(names = realTemplateNames(), read = realTemplate) {
  return names.map((name) => {
    const template = read(name);
    const { fit, profile, difference } = detectProfile(template, sharedTemplateCache);
    if (fit === "exact")
      return { name, profile, verdict: rendersRightly(template, profile) ? "right" : "wrong in silence" };
    return fit === "loose" ? { name, profile, difference, verdict: "warned of" } : { name, verdict: "refused" };
  });
}
