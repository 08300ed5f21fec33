import { oneLine } from "../../output/terminal-text.js";
import { SLASH_COMMANDS } from "../slash-commands.js";
import type { Conversation } from "../state/conversation.js";
import type { Suggest } from "./composer.js";
import { FileFinder } from "./file-finder.js";

const MAX_PATH_CHARS = 300;

/** Commands after "/", sessions after "/resume ", and files after "@". */
export function suggester(conversation: Conversation): Suggest {
  const files = new FileFinder();
  return async ({ text, cursor }) => {
    const atEnd = cursor === text.length;
    if (atEnd && /^\/[a-z]*$/.test(text)) {
      return [...SLASH_COMMANDS]
        .filter(([name]) => name.startsWith(text))
        .map(([label, { about }]) => ({ from: 0, text: `${label} `, label, about, sends: true }));
    }
    const id = atEnd ? /^\/resume (\w*)$/.exec(text)?.[1] : undefined;
    if (id !== undefined) {
      return (await conversation.otherSessions())
        .filter((session) => session.id.startsWith(id))
        .map(({ id: label, updatedAt, task = "" }) => {
          const about = `${new Date(updatedAt).toLocaleString("sv").slice(5, 16)}  ${oneLine(task, 200)}`;
          return { from: 0, text: `/resume ${label}`, label, about, sends: true };
        });
    }
    const query = /(?:^|\s)@(\S*)$/.exec(text.slice(Math.max(0, cursor - MAX_PATH_CHARS), cursor))?.[1];
    if (query === undefined) return [];
    // The "@" goes too: a small model would take it for a part of the path.
    return (await files.find(conversation.workspace, query)).map((path) => ({
      from: cursor - query.length - 1,
      text: `${path.includes(" ") ? JSON.stringify(path) : path} `,
      label: path,
      sends: false,
    }));
  };
}
