import { listWorkspace } from "../workspace/listing.js";
import { namedFiles } from "../workspace/named-files.js";

/** Without the listing a small model invents paths, and without a file's text it guesses that too. */
export async function firstPreface(message: string, workspace: string): Promise<string> {
  const shown = (await namedFiles(message, workspace)).map(({ name, text, tests }) => {
    const role = tests.length > 0 ? `, a test of ${tests.join(", ")}` : "";
    return `Text of ${name}${role}:\n"""\n${text.replace(/\n$/, "")}\n"""`;
  });
  return [`Files in the current directory:\n${await listWorkspace(workspace)}`, ...shown].join("\n\n");
}
