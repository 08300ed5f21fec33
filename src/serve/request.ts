import { z } from "zod";
import { isRecord, parseJson } from "../core/json.js";
import { clip } from "../core/text.js";
import { invalid, unsupported } from "./errors.js";

const MAX_TOOLS = 512;
const MAX_STOPS = 16;

const textPart = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("refusal"), refusal: z.string() }),
  ],
  "curb reads text only: leave out images, audio and files",
);

const content = z.preprocess(
  (value) => (typeof value === "string" ? [{ type: "text", text: value }] : value),
  z
    .array(textPart, "expected a string or a list of text parts")
    .transform((parts) => parts.map((part) => (part.type === "text" ? part.text : part.refusal)).join("\n")),
);

const jsonObject = (problem: string): z.ZodType<Record<string, unknown>> =>
  z.custom<Record<string, unknown>>(isRecord, problem);
const jsonSchema = jsonObject("expected a JSON Schema object");
const functionType = z.literal("function", 'only tools of type "function" are supported');
const namedFunction = z.object({ type: functionType, function: z.object({ name: z.string() }) });

const pastCall = z.object({
  id: z.string(),
  function: z.object({
    name: z.string(),
    arguments: z.preprocess(
      (value) => (typeof value === "string" ? parseJson(value.trim() || "{}") : value),
      jsonObject("expected a JSON object, as a string"),
    ),
  }),
});

const message = z.discriminatedUnion(
  "role",
  [
    z.object({ role: z.enum(["system", "developer", "user"]), content }),
    z.object({
      role: z.literal("assistant"),
      content: content.nullish(),
      reasoning_content: z.string().nullish(),
      tool_calls: z.array(pastCall).nullish(),
    }),
    z.object({ role: z.literal("tool"), content, tool_call_id: z.string() }),
  ],
  "expected a message with the role system, developer, user, assistant or tool",
);

const tool = z.object({
  type: functionType,
  function: z.object({
    name: z.string().regex(/^[\w.-]{1,64}$/, 'use 1 to 64 letters, digits, "_", "." or "-"'),
    description: z.string().nullish(),
    parameters: jsonSchema.nullish(),
  }),
});

const toolChoice = z.union(
  [
    z.enum(["auto", "none", "required"]),
    namedFunction,
    z.object({
      type: z.literal("allowed_tools"),
      allowed_tools: z.object({ mode: z.enum(["auto", "required"]), tools: z.array(namedFunction) }),
    }),
  ],
  'expected "auto", "none", "required", a named function or allowed_tools',
);

const responseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({ type: z.literal("json_schema"), json_schema: z.object({ schema: jsonSchema }) }),
]);

/** Fields that are not listed, such as `model` and `store`, are ignored. */
const options = z.object({
  stream: z.boolean(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }),
  tools: z.array(tool).max(MAX_TOOLS),
  tool_choice: toolChoice,
  parallel_tool_calls: z.boolean(),
  response_format: responseFormat,
  reasoning_effort: z.string(),
  thinking_budget_tokens: z.union([z.number(), z.string()], "expected a number of tokens"),
  chat_template_kwargs: z.object({ enable_thinking: z.boolean().nullish() }),
  max_tokens: z.int().min(1),
  max_completion_tokens: z.int().min(1),
  stop: z.preprocess((value) => [value].flat(), z.array(z.string().min(1).max(256)).max(MAX_STOPS)),
  temperature: z.number().min(0).max(2),
  top_p: z.number().min(0).max(1),
  top_k: z.int().min(0),
  min_p: z.number().min(0).max(1),
  presence_penalty: z.number().min(-2).max(2),
  // Clients of llama.cpp ask for a random one with -1.
  seed: z.number().transform((seed) => (seed === -1 ? undefined : Math.abs(Math.trunc(seed)) % 2 ** 31)),
  user: z.string(),
  prompt_cache_key: z.string(),
  progress_notes: z.boolean(),
});

const chatRequest = options.partial().extend({ messages: z.array(message).min(1) });

export type ChatRequest = z.infer<typeof chatRequest>;
export type Message = z.infer<typeof message>;

/** Fields that a client would be misled to see ignored: the values that ask for nothing, and what to do otherwise. */
const UNSUPPORTED: Readonly<Record<string, readonly [z.ZodType, string]>> = {
  n: [z.literal(1), "send one request for each choice"],
  logprobs: [z.literal(false), "leave it out"],
  logit_bias: [z.strictObject({}), "leave it out"],
  modalities: [z.array(z.literal("text")), "curb writes text only"],
  functions: [z.tuple([]), 'use "tools"'],
};

export function parseRequest(text: string): ChatRequest {
  const body = parseJson(text);
  if (!isRecord(body)) throw invalid(null, 'The body is not a JSON object: send one with "messages".');
  // Many clients write null for what they leave unset.
  const fields = Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
  for (const [name, [harmless, advice]] of Object.entries(UNSUPPORTED)) {
    if (name in fields && !harmless.safeParse(fields[name]).success) {
      throw unsupported(name, `This value of "${name}" is not supported: ${advice}.`);
    }
  }
  const { data, error } = chatRequest.safeParse(fields);
  if (data) return data;
  const [issue] = error.issues;
  const param = z.core.toDotPath(issue?.path ?? []);
  throw invalid(param, `${param}: ${clip(issue?.message ?? "invalid", 300)}.`);
}
