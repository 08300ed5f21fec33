import { listWorkspace } from "../workspace/listing.js";
import { namedFiles } from "../workspace/named-files.js";
import { workspacePreface } from "./wording.js";

/** Without the listing a small model invents paths, and without a file's text it guesses that too. */
export async function firstPreface(message: string, workspace: string): Promise<string> {
  return workspacePreface(await listWorkspace(workspace), await namedFiles(message, workspace));
}
