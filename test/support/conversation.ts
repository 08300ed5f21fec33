import { Template } from "@huggingface/jinja";

const text = (description) => ({ type: "string", description });

export const TOOLS = [
  {
    name: "read",
    description: "Read a file.",
    schema: { type: "object", properties: { path: text("Which"), limit: { type: "integer" } }, required: ["path"] },
  },
  {
    name: "tag",
    description: "Tag it.",
    schema: {
      type: "object",
      properties: {
        mode: { type: "string", enum: ["add", "drop"] },
        labels: { type: "array", items: { type: "string" } },
        where: { type: "object", properties: { line: { type: "integer" } }, required: ["line"] },
      },
    },
  },
];

export const PREAMBLE = { system: "Be brief.", tools: TOOLS, date: new Date().toLocaleDateString("sv") };

export const user = (words) => ({ role: "user", text: words });
export const step = (reasoning, prose, ...calls) => ({
  role: "assistant",
  prelude: "bounded",
  reasoning,
  prose,
  calls,
});
export const results = (...pairs) => ({
  role: "results",
  results: pairs.map(([tool, output]) => ({ tool, ok: true, output })),
});

export const READ = { name: "read", args: { limit: 3, path: 'a "b".txt' } };
export const TAG = { name: "tag", args: { labels: ["x", "é"], mode: "add", where: { line: 2 } } };

export function byCurb(profile, entries, next = "bounded") {
  const segments = [...profile.renderPreamble(PREAMBLE), ...profile.renderEntries(entries, next)];
  return segments.map((segment) => segment.text).join("");
}

export const wrap = (tool) => ({ type: "function", function: tool });

/** Replaces text that must be there. */
export function differ(text, from, to) {
  const changed = text.replace(from, to);
  if (changed === text) throw new Error(`The text has no ${from}.`);
  return changed;
}

/** `wrap` gives a tool as the template expects it, and `adapt` what it expects in a step's message. */
export function byTemplate(template, entries, { wrap = (tool) => tool, adapt = () => ({}), ...variables } = {}) {
  const messages = entries.flatMap((entry) => {
    if (entry.role === "user") return { role: "user", content: entry.text };
    if (entry.role === "results") {
      return entry.results.map(({ tool, output }) => ({ role: "tool", tool_call_id: tool, content: output }));
    }
    const calls = entry.calls.map(({ name, args }) => ({ id: name, function: { name, arguments: args } }));
    return {
      role: "assistant",
      content: entry.prose,
      reasoning_content: entry.reasoning,
      ...adapt(entry),
      ...(calls.length > 0 && { tool_calls: calls }),
    };
  });
  return new Template(template).render({
    messages: [{ role: "system", content: PREAMBLE.system }, ...messages],
    tools: TOOLS.map(({ name, description, schema }) => wrap({ name, description, parameters: schema })),
    add_generation_prompt: true,
    enable_thinking: true,
    bos_token: "<bos>",
    ...variables,
  });
}
