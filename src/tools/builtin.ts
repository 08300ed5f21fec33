import { Jobs } from "../workspace/process/jobs.js";
import { HAS_SHELL } from "../workspace/process/run-command.js";
import { editTool } from "./edit.js";
import { fetchTool } from "./fetch.js";
import { globTool } from "./glob.js";
import { readTool } from "./read.js";
import { renameTool } from "./rename.js";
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
  /** Where `shell` keeps what it leaves running, for a caller that lists or stops it. */
  readonly jobs?: Jobs;
}

export function builtinTools({ escapeFlag, terse = false, jobs = new Jobs() }: BuiltinOptions): Tool[] {
  return [
    readTool(terse),
    searchTool(terse),
    symbolsTool(terse),
    editTool(terse, escapeFlag),
    writeTool(terse, escapeFlag),
    ...(HAS_SHELL ? [shellTool(terse, jobs)] : []),
    globTool(terse),
    renameTool(terse),
    ...(terse ? [] : [fetchTool()]),
  ];
}
