import { fitLines } from "../../core/text.js";
import { ripgrep } from "../../workspace/process/ripgrep.js";
import type { Readable } from "../files/readable-path.js";
import type { ToolContext } from "../tool.js";
import { matchLines } from "./match-lines.js";

const MAX_WORDS = 4;
const MAX_SHOWN = 10;

/** Small models search for a phrase or a guessed declaration. Its rarest word is usually what they are after. */
export async function nearMatches(pattern: string, searched: Readable, context: ToolContext): Promise<string> {
  const spelled = pattern.replace(/\\./g, " ").toLowerCase();
  const words = [...new Set(spelled.match(/[\p{L}\p{N}_]{3,}/gu))].filter((word) => word !== pattern);
  const longest = words.sort((a, b) => b.length - a.length).slice(0, MAX_WORDS);
  const found = await Promise.all(
    longest.map(async (word) => ({ word, ...(await ripgrep(word, "literal", searched.target, context)) })),
  );
  const [rarest] = found
    .filter(({ matches }) => matches.length > 0)
    .sort((a, b) => a.matches.length - b.matches.length);
  if (!rarest) return "No matches. Search for one other word, or read a file.";
  const lines = fitLines(matchLines(rarest.matches, searched, context), MAX_SHOWN, context.maxOutputChars / 2);
  return [`No matches for the whole pattern. Some lines with "${rarest.word}":`, ...lines].join("\n");
}
