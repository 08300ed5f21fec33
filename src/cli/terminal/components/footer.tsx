import type { ReactNode } from "react";
import type { Conversation } from "../state/conversation.js";
import { dim, magenta, yellow } from "../text/rows.js";
import { Lines } from "./rows.js";

interface Props {
  readonly conversation: Conversation;
  readonly hint?: string;
}

export function Footer({ conversation, hint }: Props): ReactNode {
  const { agent, model, thinking, narrator } = conversation;
  const { contextUsed, tokensPerSecond: speed } = narrator.activity;
  const facts = [
    `thinking ${thinking}`,
    contextUsed === undefined ? "/help for keys" : `context ${contextUsed}/${model.contextSize}`,
    ...(speed ? [`${speed.toFixed(speed < 100 ? 1 : 0)} tok/s`] : []),
  ];
  const mode = agent.plan ? magenta("plan") + dim(" · ") : "";
  return <Lines lines={[mode + dim(facts.join(" · ")), ...(hint ? [yellow(hint)] : [])]} />;
}
