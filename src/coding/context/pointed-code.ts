import type { Definition } from "../../workspace/symbols/outline.js";
import type { Site } from "../checks/failure.js";
import { lineOf } from "./excerpts.js";
import type { SourceFile } from "./source-file.js";

export function holdsSite(definition: Definition, file: SourceFile, sites: readonly Site[]): boolean {
  const inFile = sites.filter(({ name }) => name === file.name);
  return inFile.some(({ line }) => line >= lineOf(file, definition.start) && line <= lineOf(file, definition.end));
}
