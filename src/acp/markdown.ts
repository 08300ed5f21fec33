import type { ToolCallContent } from "@agentclientprotocol/sdk";

/** Editors render text as Markdown. In this fence it stays as it is. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** One line in which nothing becomes a link, an image or markup. */
export function asPlainMarkdown(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>~&]/g, "\\$&");
}

export function textContent(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}
