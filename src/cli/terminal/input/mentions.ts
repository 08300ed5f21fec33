import { existsSync } from "node:fs";
import { absolutePath } from "../../../workspace/files/paths.js";
import type { ShownMessage } from "../state/conversation.js";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))/g;
const CLOSING_MARKS = /[.,:;!?)]{1,4}$/;

/** How a path is written to attach it. */
export function mentionOf(path: string): string {
  return path.includes(" ") ? `@"${path}"` : `@${path}`;
}

/** Takes each `@path` that exists for an attachment. Any other, such as a decorator, stays text. */
export function withMentions(typed: string, workspace: string): ShownMessage {
  const files = new Set<string>();
  const text = typed.replace(MENTION, (mention, quoted: string | undefined, bare: string) => {
    const path = (quoted ? [quoted] : [bare, bare.replace(CLOSING_MARKS, "")]).find(
      (each) => /[^./~]/.test(each) && existsSync(absolutePath(workspace, each)),
    );
    if (path === undefined) return mention;
    files.add(path);
    // A small model would take the "@" for a part of the path.
    return mention.slice(1);
  });
  return { typed, text, files: [...files] };
}
