import { control, joinSegments, type Segment, untrusted } from "../core/segments.js";
import { type Entry, type Preamble, userText } from "../core/transcript.js";
import { MAX_CALLS, type Profile } from "./profile.js";
import { renderStep, type StepSyntax } from "./render-step.js";

const BANNED = ["<|im_start|>", "<think>", "<tool_response>", "</tool_response>"];
const MARKERS = [...BANNED, "<|im_end|>", "<|endoftext|>", "</think>", "<tool_call>", "</tool_call>"];

export interface ChatMlFamily extends StepSyntax, Pick<Profile, "name" | "dialect" | "sampling"> {
  systemTurn(preamble: Preamble): Segment[];
}

/** A profile for a family whose turns are `<|im_start|>ROLE … <|im_end|>`. */
export function chatMlProfile(family: ChatMlFamily): Profile {
  const { name, dialect, thought, calls, sampling } = family;

  function renderEntry(entry: Entry): Segment[] {
    if (entry.role === "assistant") return turn("assistant", renderStep(entry, family));
    if (entry.role !== "results") return turn("user", [untrusted(userText(entry))]);
    const responses = entry.results.map(({ output }) => [
      control("<tool_response>\n"),
      untrusted(output),
      control("\n</tool_response>"),
    ]);
    return turn("user", joinSegments(responses, "\n"));
  }

  return {
    name,
    dialect,
    markers: MARKERS,
    banned: BANNED,
    grammarFile: "qwen-think",
    proseRules: "think",
    thought,
    calls,
    maxCalls: MAX_CALLS,
    sampling,
    renderPreamble: (preamble) => {
      const content = family.systemTurn(preamble);
      return content.length > 0 ? turn("system", content) : [];
    },
    renderEntries: (entries, next) => [
      ...entries.flatMap(renderEntry),
      control(`<|im_start|>assistant\n${family.opening(next)}`),
    ],
  };
}

function turn(role: string, content: readonly Segment[]): Segment[] {
  return [control(`<|im_start|>${role}\n`), ...content, control("<|im_end|>\n")];
}
