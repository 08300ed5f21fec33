import { graphemes } from "../text/cells.js";
import type { Key } from "./keyboard.js";

/** Text being typed. */
export interface Draft {
  readonly text: string;
  readonly cursor: number;
}

/** No character or word is looked for further from the cursor, so a key costs the same after a large paste. */
const NEAR = 200;

export function draftOf(text: string): Draft {
  return { text, cursor: text.length };
}

/** The draft after a key, with the shell's usual bindings. The same object when the key means nothing here. */
export function edit(draft: Draft, key: Key): Draft {
  const { text, cursor } = draft;
  const moveTo = (position: number): Draft => ({ text, cursor: position });
  const replaceTo = (position: number, inserted: string = ""): Draft => {
    const [from, to] = [Math.min(cursor, position), Math.max(cursor, position)];
    return { text: text.slice(0, from) + inserted + text.slice(to), cursor: from + inserted.length };
  };
  if (key.text) return replaceTo(cursor, key.text);

  const [before, after] = [text.slice(Math.max(0, cursor - NEAR), cursor), text.slice(cursor, cursor + NEAR)];
  const left = cursor - (graphemes(before).at(-1)?.length ?? 0);
  const right = cursor + (graphemes(after)[0]?.length ?? 0);
  const wordLeft = cursor - (/\S*\s*$/.exec(before)?.[0].length ?? 0);
  const wordRight = cursor + (/^\s*\S*/.exec(after)?.[0].length ?? 0);
  const [start, end] = [lineStart(text, cursor), lineEnd(text, cursor)];
  // A column can fall inside a surrogate pair.
  const inColumn = (line: number): Draft => {
    const position = Math.min(line + cursor - start, lineEnd(text, line));
    return moveTo(/[\udc00-\udfff]/.test(text[position] ?? "") ? position - 1 : position);
  };

  switch (key.name) {
    case "enter":
    case "alt-return":
      return replaceTo(cursor, "\n");
    case "left":
    case "ctrl-b":
      return moveTo(left);
    case "right":
    case "ctrl-f":
      return moveTo(right);
    case "ctrl-left":
    case "alt-left":
    case "alt-b":
      return moveTo(wordLeft);
    case "ctrl-right":
    case "alt-right":
    case "alt-f":
      return moveTo(wordRight);
    case "home":
    case "ctrl-a":
      return moveTo(start);
    case "end":
    case "ctrl-e":
      return moveTo(end);
    case "up":
      return start === 0 ? draft : inColumn(lineStart(text, start - 1));
    case "down":
      return end === text.length ? draft : inColumn(end + 1);
    case "backspace":
      return replaceTo(left);
    case "delete":
    case "ctrl-d":
      return replaceTo(right);
    case "ctrl-w":
    case "alt-backspace":
      return replaceTo(wordLeft);
    case "ctrl-u":
      return replaceTo(start);
    case "ctrl-k":
      return replaceTo(end);
    default:
      return draft;
  }
}

function lineStart(text: string, position: number): number {
  return position === 0 ? 0 : text.lastIndexOf("\n", position - 1) + 1;
}

function lineEnd(text: string, position: number): number {
  const end = text.indexOf("\n", position);
  return end === -1 ? text.length : end;
}
