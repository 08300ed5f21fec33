import { REMARK_CHARS } from "../../core/text.js";
import type { ToolContext } from "../tool.js";
import { excerpt } from "./excerpt.js";
import { failuresFirst } from "./failures-first.js";
import { asDrawn, fold } from "./fold.js";
import { keepOutput } from "./kept-output.js";
import { plainText } from "./plain-text.js";
import { compressWithSqz } from "./sqz.js";

/** Beside the usual remarks, a result may tell of a job and of a change of folder. */
const STATUS_CHARS = REMARK_CHARS + 50;

/** A command's output as the model gets it. Where that is not all of it, a last line says where the rest is. */
export async function presentOutput(raw: string, command: string, context: ToolContext): Promise<string> {
  // The command's output is masked already, but colour codes inside a value may have hidden it.
  const plain = context.secrets.mask(plainText(raw));
  if (plain === "") return "(no output)";
  const whole = plain.replaceAll("\r", "\n");
  const compressed = context.sqz ? await compressWithSqz(whole, command, context) : undefined;
  const shown = fitted(asDrawn(plainText(compressed ?? "") || plain), context.maxOutputChars - STATUS_CHARS);
  if (shown === whole) return shown;
  // The command has run, so a full disk must not cost the model its result.
  const kept = context.outputDir && (await keepOutput(`${whole}\n`, context.outputDir).catch(() => undefined));
  const advice = kept ? `read or search ${kept}` : "send it to a file and read or search that";
  return `${shown}\n[Shortened. If you need the whole output, ${advice}]`;
}

function fitted(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const folded = fold(text);
  if (folded.length <= maxChars) return folded;
  return failuresFirst(folded, maxChars) ?? excerpt(folded, maxChars);
}
