import { z } from "zod";
import { defineTool } from "./define-tool.js";
import { searchTool } from "./search.js";
import type { Tool } from "./tool.js";

export const symbolsTool: Tool = defineTool({
  name: "symbols",
  description: "Find where a function or class is defined.",
  unlisted: ["kind"],
  schema: z.object({ name: z.string(), kind: z.enum(["definition", "callers", "imports"]).optional() }),
  effects: "read",
  run: ({ name }, context) => searchTool.run({ pattern: name }, context),
});
