import type { ReactNode } from "react";
import { describeGrant, ruleForGrant } from "../../../tools/standing-grants.js";
import { printableLine } from "../../output/terminal-text.js";
import type { Question } from "../state/approvals.js";
import { bold, yellow } from "../text/rows.js";
import { Lines } from "./rows.js";

/** From here on, the start of a request may have scrolled away. */
const LONG_LINES = 10;

/** The choices. The request itself is printed above, whole. */
export function QuestionLines({ question }: { readonly question: Question }): ReactNode {
  const { request, lines } = question;
  if (question.refusing) return <Lines lines={[yellow("Refused. Tell the model why, or just press Enter.")]} />;
  const rule = printableLine(describeGrant(request));
  const withEnter = [
    ...(request.scope ? [`${bold("a")} always for ${rule}`] : []),
    ...(ruleForGrant(request) ? [`${bold("s")} always, and save that`] : []),
  ];
  const what = lines > LONG_LINES ? `all ${lines - 1} lines above` : "this";
  const ask = `${yellow(`Allow ${what}?`)}  ${bold("y")} yes  ${bold("n")} no`;
  return <Lines lines={withEnter.length > 0 ? [ask, `With Enter: ${withEnter.join("  ")}`] : [ask]} />;
}
