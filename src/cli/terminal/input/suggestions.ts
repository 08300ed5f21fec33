import { printableLine } from "../../output/terminal-text.js";
import { SLASH_COMMANDS } from "../commands/table.js";
import type { OpenSession } from "../state/open-session.js";
import type { Suggest, Suggestion } from "./composer.js";
import { FileFinder } from "./file-finder.js";
import { mentionOf } from "./mentions.js";

const MAX_PATH_CHARS = 300;

/** Commands and skills after "/", a command's choices after its name, and files after "@". */
export function suggester(session: OpenSession): Suggest {
  const files = new FileFinder();
  return async ({ text, cursor }) => {
    const atEnd = cursor === text.length;
    if (atEnd && /^\/\S*$/.test(text)) return commandsFor(text, session);
    const [, name = "", argument = ""] = (atEnd && /^(\/\w+) (\S*)$/.exec(text)) || [];
    const choices = await SLASH_COMMANDS.get(name)?.choices?.(session);
    if (choices) {
      return startingWith(argument, choices).map(({ label, about }) => ({
        from: 0,
        text: `${name} ${label}`,
        label: printableLine(label),
        about,
        sends: true,
      }));
    }
    const query = /(?:^|\s)@(\S*)$/.exec(text.slice(Math.max(0, cursor - MAX_PATH_CHARS), cursor))?.[1];
    if (query === undefined) return [];
    return (await files.find(session.workspace, query)).map((path) => ({
      from: cursor - query.length - 1,
      text: `${mentionOf(path)} `,
      label: path,
      sends: false,
    }));
  };
}

function commandsFor(text: string, { skills }: OpenSession): Suggestion[] {
  const all = [
    ...[...SLASH_COMMANDS].map(([label, { about }]) => ({ label, about })),
    ...skills
      .map(({ name, description }) => ({ label: `/${name}`, about: printableLine(description, 200) }))
      .filter(({ label }) => !SLASH_COMMANDS.has(label)),
  ];
  return startingWith(text, all).map((each) => ({ ...each, from: 0, text: `${each.label} `, sends: true }));
}

/** What was typed in full comes first, since Enter takes the first. */
function startingWith<Item extends { readonly label: string }>(typed: string, items: readonly Item[]): Item[] {
  const matches = items.filter(({ label }) => label.toLowerCase().startsWith(typed.toLowerCase()));
  return matches.sort((a, b) => Number(b.label === typed) - Number(a.label === typed));
}
