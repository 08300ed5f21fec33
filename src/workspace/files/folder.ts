import { opendir } from "node:fs/promises";
import { compareText } from "../../core/text.js";

const MAX_FOLDER_ENTRIES = 2000;

/** A folder's names, up to a limit, sorted with hidden ones last. Folders end in "/"; links are not followed. */
export async function folderEntries(path: string): Promise<string[]> {
  const names: string[] = [];
  for await (const entry of await opendir(path, { bufferSize: 256 })) {
    if (names.push(entry.isDirectory() ? `${entry.name}/` : entry.name) === MAX_FOLDER_ENTRIES) break;
  }
  return names.sort((a, b) => Number(a.startsWith(".")) - Number(b.startsWith(".")) || compareText(a, b));
}
