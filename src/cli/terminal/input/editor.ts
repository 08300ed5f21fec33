import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CurbError } from "../../../core/errors.js";
import { decodeText } from "../../../workspace/files/text-file.js";
import { printable } from "../../output/terminal-text.js";

/** The text as the user's editor leaves it. The setting is a command line, such as `code --wait`. */
export async function editInEditor(text: string): Promise<string> {
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  const folder = await mkdtemp(join(tmpdir(), "curb-"));
  const path = join(folder, "message.md");
  try {
    await writeFile(path, text);
    const [code] = await once(spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", path], { stdio: "inherit" }), "exit");
    if (code !== 0) throw new CurbError(`The editor (${editor}) failed, so the message is unchanged. EDITOR names it.`);
    return printable(decodeText(await readFile(path))).trimEnd();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
