import { type JsonSchema, listedSchema, type ToolSpec } from "../../core/calls.js";
import { isRecord } from "../../core/json.js";
import type { Transcript } from "../../core/transcript.js";
import { relax } from "../../grammar/relax.js";
import { type ChatMessage, type HistoryRules, toMessages } from "./messages.js";

/** The part of a request that decides its prompt. */
export interface ChatPrompt {
  readonly messages: readonly ChatMessage[];
  readonly tools?: readonly object[];
  readonly chat_template_kwargs: Readonly<Record<string, unknown>>;
}

/** With these the server refuses a request, or builds a grammar too large to load. The loop checks them afterwards. */
const RELAXED_KEYWORDS = ["pattern", "minLength", "maxLength", "minItems", "maxItems"];

/**
 * The server builds its grammar from `tools`, and lets a keyword argument replace the list that the template sees.
 * So `allowed` can narrow from step to step while the prompt stays as it is.
 */
export function chatPrompt(transcript: Transcript, allowed: readonly ToolSpec[], rules: HistoryRules): ChatPrompt {
  const wire = (tools: readonly ToolSpec[], schemaOf: (tool: ToolSpec) => unknown): object[] =>
    tools.map((tool) => ({
      type: "function",
      function: rules.markers.defuse({ name: tool.name, description: tool.description, parameters: schemaOf(tool) }),
    }));
  return {
    messages: toMessages(transcript, rules),
    ...(allowed.length > 0 && { tools: wire(allowed, ({ schema }) => relaxed(schema)) }),
    chat_template_kwargs: {
      tools: wire(transcript.preamble.tools, listedSchema),
      // The first is the server's name for keeping past thoughts; older servers need the template's own.
      preserve_reasoning: true,
      preserve_thinking: true,
    },
  };
}

export function withThinking(prompt: ChatPrompt, enabled: boolean): ChatPrompt {
  return { ...prompt, chat_template_kwargs: { ...prompt.chat_template_kwargs, enable_thinking: enabled } };
}

export function jsonFormat(schema: JsonSchema): object {
  return { response_format: { type: "json_schema", json_schema: { schema: relaxed(schema) } } };
}

function relaxed(schema: JsonSchema): unknown {
  // An argument that is itself named "pattern" has a schema for its value, and stays.
  const isRelaxed = (key: string, value: unknown): boolean =>
    RELAXED_KEYWORDS.includes(key) && !isRecord(value) && typeof value !== "boolean";
  // The server refuses a whole request for one sloppy schema.
  const mended = relax(schema);
  return JSON.parse(
    JSON.stringify(mended.exact ? schema : mended.relaxed, (key, value) => (isRelaxed(key, value) ? undefined : value)),
  );
}
