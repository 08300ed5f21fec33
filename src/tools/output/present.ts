import { REMARK_CHARS } from "../../core/text.js";
import type { ToolContext } from "../tool.js";
import { excerpt } from "./excerpt.js";
import { fold } from "./fold.js";
import { keepOutput } from "./kept-output.js";
import { plainText } from "./plain-text.js";
import { compressWithSqz } from "./sqz.js";

/** A command's output as the model gets it. Where that is not all of it, a last line says where the rest is. */
export async function presentOutput(raw: string, command: string, context: ToolContext): Promise<string> {
  const plain = plainText(raw);
  if (plain === "") return "(no output)";
  const whole = plain.replaceAll("\r", "\n");
  const compressed = context.sqz ? await compressWithSqz(whole, command, context) : undefined;
  const shown = excerpt(fold(plainText(compressed ?? "") || plain), context.maxOutputChars - REMARK_CHARS);
  if (shown === whole) return shown;
  // The command has run, so a full disk must not cost the model its result.
  const kept = context.outputDir && (await keepOutput(`${whole}\n`, context.outputDir).catch(() => undefined));
  const advice = kept ? `read or search ${kept}` : "send it to a file and read or search that";
  return `${shown}\n[Shortened. If you need the whole output, ${advice}]`;
}
