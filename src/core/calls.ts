export type JsonSchema = { readonly [keyword: string]: unknown };

/** What the model knows of a tool. `schema` describes an object of arguments. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly schema: JsonSchema;
}

export interface ToolCall {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
}

export interface ToolResult {
  readonly tool: string;
  readonly ok: boolean;
  readonly output: string;
}

/** The tool that ends a turn when it is a step's only call. */
export const REPLY_TOOL = "reply";
