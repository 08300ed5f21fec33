import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { clip, cutMiddle, fenced, oneLine } from "../core/text.js";
import { displayPath, resolvePath } from "../workspace/files/paths.js";
import { leadsToSecret, workspaceText } from "./workspace-file.js";

const MAX_NAME_CHARS = 500;
/** With less room than this, a shortened text would say nothing. */
const MIN_CUT_CHARS = 400;

export interface Attaching {
  readonly workspace: string;
  /** For the text of all attachments together. */
  readonly maxChars: number;
  readonly mask: (text: string) => string;
  readonly warn: (message: string) => void;
  /** What the words stand for, if they name a skill. */
  readonly expand: (words: string) => Promise<string | undefined>;
}

/** The user's words, with each attachment named where it stood, and then the attachments' text. */
export async function messageFrom(blocks: readonly ContentBlock[], attaching: Attaching): Promise<string> {
  const texts = new Set<string>();
  let words = "";
  let room = attaching.maxChars;
  const add = (piece: string, gap: string): void => {
    words += /\S$/.test(words.slice(-1)) && /^\S/.test(piece) ? gap + piece : piece;
  };
  for (const [index, block] of blocks.entries()) {
    if (block.type === "text") add(block.text, blocks[index - 1]?.type === "text" ? "\n" : " ");
    else if (block.type === "image" || block.type === "audio") {
      attaching.warn(`An attached ${block.type} was left out: the model reads only text.`);
      add(`[An attached ${block.type} was left out.]`, " ");
    } else {
      const { name, text } = await readAttachment(block, { ...attaching, maxChars: room });
      add(name, " ");
      if (text === undefined) continue;
      texts.add(`Text of ${name}:\n${fenced(text)}`);
      room -= text.length;
    }
  }
  return [(await attaching.expand(words)) ?? words, ...texts].join("\n\n");
}

/** Without its text a file is only named, and the model can `read` it under the usual rules. */
async function readAttachment(
  block: Extract<ContentBlock, { type: "resource" | "resource_link" }>,
  { workspace, maxChars, mask, warn }: Attaching,
): Promise<{ name: string; text?: string }> {
  const { uri, text: embedded } =
    block.type === "resource" ? { text: undefined, ...block.resource } : { ...block, text: undefined };
  const path = pathOf(uri);
  const name = clip(path ? await nameOf(path, uri, workspace) : oneLine(uri), MAX_NAME_CHARS);
  const leaveOut = (cause: string): { name: string } => {
    warn(`The text of ${name} was left out: ${cause}.`);
    return { name };
  };
  if (await leadsToSecret(path ?? addressPath(uri), workspace)) return leaveOut("it may hold secrets");
  if (block.type === "resource_link") {
    const linked = path && (await workspaceText(path, workspace, maxChars));
    return { name, text: linked && mask(linked) };
  }
  if (embedded === undefined) return leaveOut("it is binary");
  const text = mask(embedded);
  if (text.length <= maxChars) return { name, text };
  if (maxChars < MIN_CUT_CHARS) return leaveOut("the context has no room for it");
  warn(`${name} is too long for the context, so its middle was left out.`);
  return { name, text: cutMiddle(text, maxChars, path ? "To see it, read the file." : "Ask the user for it.") };
}

function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

/** An editor may name a file by a scheme of its own, as for a remote one. */
function addressPath(uri: string): string {
  return uri.replace(/[?#].*/s, "").replace(/^[a-z][a-z\d+.-]*:/i, "");
}

/** A fragment says which lines were selected. */
async function nameOf(path: string, uri: string, workspace: string): Promise<string> {
  return displayPath(workspace, await resolvePath(workspace, path).catch(() => path)) + new URL(uri).hash;
}
