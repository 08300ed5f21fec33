import type { ReactNode } from "react";
import { oneLine } from "../../output/terminal-text.js";
import type { Question } from "../state/approvals.js";
import { bold, yellow } from "../text/rows.js";
import { Lines } from "./rows.js";

/** From here on, the start of a request may have scrolled away. */
const LONG_LINES = 10;

/** The choices. The request itself is printed above, whole. */
export function QuestionLines({ question }: { readonly question: Question }): ReactNode {
  const { request, lines } = question;
  const rule = oneLine(request.prefix ?? (request.scope === "command" ? "this exact command" : request.tool));
  const choices = [
    `${bold("y")} once`,
    ...(request.scope ? [`${bold("a")} always for ${rule}`] : []),
    ...(request.prefix ? [`${bold("s")} always, and save that`] : []),
    `${bold("n")} no, or say why not`,
  ];
  const ask = `Allow ${lines > LONG_LINES ? `all ${lines - 1} lines above` : "this"}? Answer, then press Enter.`;
  return <Lines lines={[yellow(ask), choices.join("  ")]} />;
}
