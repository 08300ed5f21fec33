import { isTestFile } from "../../workspace/files/tested-code.js";
import type { Definition } from "../../workspace/symbols/outline.js";
import { type Site, sitesIn } from "../checks/failure.js";
import { type Excerpt, Excerpts, lineOf } from "./excerpts.js";
import type { SourceFile } from "./source-file.js";

export function holdsSite(definition: Definition, file: SourceFile, sites: readonly Site[]): boolean {
  const inFile = sites.filter(({ name }) => name === file.name);
  return inFile.some(({ line }) => line >= lineOf(file, definition.start) && line <= lineOf(file, definition.end));
}

/** The code, tests aside, that a command's output points to. */
export async function codeAtSites(output: string, maxChars: number, workspace: string): Promise<Excerpt[]> {
  const sites = sitesIn(output, workspace).filter(({ name }) => !isTestFile(name));
  const excerpts = new Excerpts(workspace, { picks: (definition, file) => holdsSite(definition, file, sites) });
  await excerpts.add(
    sites.map(({ name }) => name),
    maxChars,
  );
  return excerpts.all;
}
