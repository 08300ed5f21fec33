import { GEMMA_CHANNEL } from "../../src/profiles/gemma-channel.js";
import { QWEN_JSON, QWEN_XML } from "../../src/profiles/qwen-think.js";
import { stepGrammar } from "../../src/profiles/step-grammar.js";
import { callText } from "./call-text.js";
import { judge } from "./judge.js";

export const DIALECTS = [
  ["JSON", QWEN_JSON],
  ["XML", QWEN_XML],
  ["Gemma", GEMMA_CHANNEL],
];

export function grammarFor(profile, schema) {
  return stepGrammar(
    profile,
    { variant: "disabled" },
    { tools: [{ name: "t", description: "", schema }], prose: false },
  );
}

/** Whether llama.cpp lets a model of `profile` call a tool of `schema` with some arguments. */
export async function argumentJudge(profile, schema) {
  const accepts = await judge(grammarFor(profile, schema));
  return (args) => accepts(callText("t", args, profile));
}

/** A tool's schema whose one argument, `v`, is of any schema. The `$id` keeps that one's references pointing into itself. */
export function asArgument(schema) {
  const v = typeof schema === "boolean" ? schema : { $id: "curb://schema/v", ...schema };
  return { type: "object", properties: { v }, required: ["v"] };
}

/** A copy in which the objects that curb closes by choice say that they are open, which changes no value's validity. */
export function opened(schema) {
  const copy = structuredClone(schema);
  const visit = (node, isMap) => {
    if (typeof node !== "object" || node === null) return;
    const listsKeys = !isMap && Object.keys(node.properties ?? {}).length > 0;
    for (const [key, value] of Object.entries(node)) {
      if (isMap || !["const", "enum"].includes(key)) visit(value, !isMap && key === "properties");
    }
    if (listsKeys && !("unevaluatedProperties" in node)) node.additionalProperties ??= true;
  };
  visit(copy, false);
  return copy;
}
