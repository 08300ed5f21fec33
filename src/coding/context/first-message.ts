import { listWorkspace } from "../../workspace/listing.js";
import type { Place } from "../../workspace/place.js";
import { type Excerpt, Excerpts, quoteExcerpt, type Wanted } from "./excerpts.js";
import { pathsIn, wordsIn } from "./mentions.js";
import { rankedFiles } from "./ranked-files.js";

/** In characters: for what a message names, and for that with what a search adds. */
export interface Room {
  readonly named: number;
  readonly searched: number;
}

const MAX_SEARCHED_FILES = 3;

/** What a message is most likely about: the files and functions that it names, then those that a search ranks highest. */
export async function likelyCode(
  message: string,
  room: Room,
  place: Place,
  more: Partial<Wanted> = {},
): Promise<Excerpt[]> {
  const words = wordsIn(message);
  const excerpts = new Excerpts(place, {
    ...more,
    picks: (definition, file) => words.has(definition.name) || more.picks?.(definition, file) === true,
  });
  await excerpts.add(pathsIn(message), room.named);
  if (room.searched === 0) return excerpts.all;
  const ranked = await rankedFiles(words, (await listWorkspace(place.workspace)).split("\n"), place);
  await excerpts.add(ranked.slice(0, MAX_SEARCHED_FILES), room.searched);
  return excerpts.all;
}

/** Without the listing a small model invents paths, and without a file's text it guesses that too. */
export async function firstPreface(
  message: string,
  room: Room,
  place: Place,
  attached: readonly string[] = [],
): Promise<string> {
  const shown = (await likelyCode(message, room, place))
    .filter(({ file, definition }) => definition || !attached.includes(file.name))
    .map(quoteExcerpt);
  return [`Files in the current directory:\n${await listWorkspace(place.workspace)}`, ...shown].join("\n\n");
}
