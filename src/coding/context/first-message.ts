import { listWorkspace } from "../../workspace/listing.js";
import type { Place } from "../../workspace/place.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import { locateFromTask } from "../locate/from-task.js";
import type { Location } from "../locate/location.js";
import { codeAt, describeSuspects } from "../locate/show.js";
import { type Excerpt, Excerpts, quoteExcerpt, quoteText } from "./excerpts.js";
import { pathsIn, wordsIn } from "./mentions.js";
import { rankedFiles } from "./ranked-files.js";

/** In characters: for what a message names, and for that with what a search adds. */
export interface CodeBudget {
  readonly named: number;
  readonly searched: number;
}

const MAX_SEARCHED_FILES = 3;
const MAX_GUESSES = 3;
/** Guesses may be wrong, so they get this share of the room that named code gets. */
const GUESSED_SHARE = 0.5;

/** What a message is most likely about: the files and functions that it names, then those that rank highest. */
export async function likelyCode(message: string, room: CodeBudget, place: Place): Promise<Excerpt[]> {
  const excerpts = await namedFiles(message, room, place);
  const { named, guessed } = await locationsBeyond(excerpts, message, place);
  await excerpts.addLocations(named, room.named);
  if (room.searched === 0) return excerpts.all;
  await excerpts.addLocations(guessed, room.named * GUESSED_SHARE);
  await excerpts.add(await searchedFiles(message, [...named, ...guessed], place), room.searched);
  return excerpts.all;
}

/** Without the listing a small model invents paths, and without a file's text it guesses that too. */
export async function firstPreface(
  message: string,
  room: CodeBudget,
  place: Place,
  attached: readonly string[] = [],
): Promise<string> {
  const excerpts = await namedFiles(message, room, place);
  const { named, guessed } = await locationsBeyond(excerpts, message, place);
  const isSearching = room.searched > 0;
  const wanted = [...named, ...(isSearching ? guessed : [])].filter(({ path }) => !attached.includes(path));
  const maxChars = room.named * (named.length > 0 ? 1 : GUESSED_SHARE) - excerpts.chars;
  const located = await codeAt(wanted, maxChars, place);
  if (isSearching) {
    const used = located.reduce((sum, { text }) => sum + text.length, 0);
    await excerpts.add(await searchedFiles(message, wanted, place), room.searched - used);
  }
  return [
    `Files in the current directory:\n${await listWorkspace(place.workspace)}`,
    ...excerpts.all.filter(({ file, definition }) => definition || !attached.includes(file.name)).map(quoteExcerpt),
    ...located.map(({ heading, text }) => quoteText(heading, text)),
    // A capable model reads what it needs, so a guess costs it one line.
    ...(isSearching || named.length > 0 || guessed.length === 0 ? [] : [describeSuspects(guessed)]),
  ].join("\n\n");
}

async function namedFiles(message: string, room: CodeBudget, place: Place): Promise<Excerpts> {
  const excerpts = new Excerpts(place, wordsIn(message));
  await excerpts.add(pathsIn(message), room.named);
  return excerpts;
}

/** The definitions outside the files that a message names. One that names a file has said where to look, and needs no guess. */
async function locationsBeyond(
  excerpts: Excerpts,
  message: string,
  place: Place,
): Promise<{ named: Location[]; guessed: Location[] }> {
  const all = (await locateFromTask(message, place)).filter(({ path }) => !excerpts.opened.has(path));
  const guessed = excerpts.opened.size > 0 ? [] : all.filter(({ named }) => !named).slice(0, MAX_GUESSES);
  return { named: all.filter(({ named }) => named), guessed };
}

/** A search of the text finds what has no definitions, such as settings. It adds source only where none was located. */
async function searchedFiles(message: string, located: readonly Location[], place: Place): Promise<string[]> {
  const ranked = await rankedFiles(wordsIn(message), (await listWorkspace(place.workspace)).split("\n"), place);
  return ranked.slice(0, MAX_SEARCHED_FILES).filter((name) => located.length === 0 || !languageOf(name));
}
