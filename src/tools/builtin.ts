import { editTool } from "./edit.js";
import { globTool } from "./glob.js";
import { readTool } from "./read.js";
import { searchTool } from "./search.js";
import { shellTool } from "./shell.js";
import { symbolsTool } from "./symbols.js";
import type { Tool } from "./tool.js";
import { writeTool } from "./write.js";

export interface BuiltinOptions {
  /** For call formats that can't spell their own delimiter in a string: gives `write` and `edit` an `escaped` flag. */
  readonly escapeFlag: boolean;
  /** For a small model: the fewest words and arguments, and hints in results. */
  readonly terse?: boolean;
}

export function builtinTools({ escapeFlag }: BuiltinOptions): Tool[] {
  return [readTool, searchTool, symbolsTool(), editTool(escapeFlag), writeTool(escapeFlag), shellTool, globTool];
}
