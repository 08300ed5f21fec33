import type { ToolCallContent } from "@agentclientprotocol/sdk";

/** One line in which nothing becomes a link, an image or markup. */
export function asPlainMarkdown(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>~&]/g, "\\$&");
}

export function textContent(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}
