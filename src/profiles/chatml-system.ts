// The fixed wording here is each family's wire format: the models were trained on exactly these words.
import { listedSchema, type ToolSpec } from "../core/calls.js";
import { spacedJson } from "../core/json.js";
import { control, joinSegments, type Segment, untrusted } from "../core/segments.js";
import type { Preamble } from "../core/transcript.js";

const MAY_CALL = "You may call one or more functions to assist with the user query.";
const SIGNATURES = "You are provided with function signatures within <tools></tools> XML tags:";
const JSON_FORMAT = `For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>`;
const XML_FORMAT = `If you choose to call a function ONLY reply in the following format with NO suffix:

<tool_call>
<function=example_function_name>
<parameter=example_parameter_1>
value_1
</parameter>
</function>
</tool_call>`;

export function jsonSystemTurn({ system, tools }: Preamble): Segment[] {
  const section = [
    control(`# Tools\n\n${MAY_CALL}\n\n${SIGNATURES}\n`),
    toolList(tools),
    control(`\n\n${JSON_FORMAT}`),
  ];
  return paragraphs(system !== "" && [untrusted(system)], tools.length > 0 && section);
}

/** Without the template's second example parameter and its reminders of the format, which the grammar enforces. */
export function xmlSystemTurn({ system, tools }: Preamble): Segment[] {
  const section = [
    control("# Tools\n\nYou have access to the following functions:\n\n"),
    toolList(tools),
    control(`\n\n${XML_FORMAT}`),
  ];
  return paragraphs(tools.length > 0 && section, system.trim() !== "" && [untrusted(system.trim())]);
}

/** Says `/think` under `off` too, so that a change of budget changes no earlier token. */
export function smolLm3SystemTurn({ system, tools, date }: Preamble): Segment[] {
  const today = new Date(date).toLocaleDateString("en-GB", {
    day: "2-digit",
    month: "long",
    year: "numeric",
    timeZone: "UTC",
  });
  const section = [
    control(`### Tools\n\n${MAY_CALL}\n${SIGNATURES}\n\n`),
    toolList(tools),
    control(`\n\n${JSON_FORMAT}\n\n`),
  ];
  return [
    control(`## Metadata\n\nKnowledge Cutoff Date: June 2025\nToday Date: ${today}\nReasoning Mode: /think\n\n`),
    control("## Custom Instructions\n\n"),
    // Its template never leaves these empty.
    untrusted(system.trimEnd() || "You are a helpful assistant."),
    control("\n\n"),
    ...(tools.length > 0 ? section : []),
  ];
}

function paragraphs(...parts: readonly (Segment[] | false)[]): Segment[] {
  return joinSegments(
    parts.filter((part) => part !== false),
    "\n\n",
  );
}

function toolList(tools: readonly ToolSpec[]): Segment {
  const lines = tools.map((tool) =>
    spacedJson({ name: tool.name, description: tool.description, parameters: listedSchema(tool) }),
  );
  return untrusted(["<tools>", ...lines, "</tools>"].join("\n"));
}
