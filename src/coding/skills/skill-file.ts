import { basename } from "node:path";
import { clip } from "../../core/text.js";
import { type Markdown, proseOf, scalarOf, splitFrontMatter } from "./front-matter.js";

const MAX_DESCRIPTION_CHARS = 1024;
const MAX_NAME_CHARS = 64;
/** What can follow a slash, and stand in any call format. */
export const USABLE_NAME = /[\p{L}\p{N}][\p{L}\p{N}_-]*(?:[.:][\p{L}\p{N}_-]+)*/u;
const SPECIFIED_NAME = /^[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u;
/** As YAML 1.1 spells it. */
const TRUE = /^(?:true|yes|on)$/i;

export interface Skill {
  readonly name: string;
  /** One line. */
  readonly description: string;
  /** What to type after its name, or nothing. */
  readonly argumentHint: string;
  readonly instructions: string;
  /** With links resolved. A command is a single file, and has none. */
  readonly folder?: string;
  /** The model is not told of it. */
  readonly onlyByUser: boolean;
}

/** Throws for what makes a skill unusable, and warns of other departures from the Agent Skills specification. */
export async function parseSkill(content: string, folder: string, warn: (fault: string) => void): Promise<Skill> {
  const markdown = splitFrontMatter(content);
  const { fields } = markdown;
  if (!fields) throw new Error('it must begin with a description, between two lines of "---"');
  const [given, ofFolder] = [(await scalarOf(fields.get("name"))).normalize(), basename(folder).normalize()];
  // A title such as "Release Notes" can't follow a slash.
  const name = [given, ofFolder].find(isUsable) ?? usableName((given || ofFolder).toLowerCase());
  if (!SPECIFIED_NAME.test(name)) warn("its name should be lowercase letters and digits, with single hyphens between");
  else if (name !== ofFolder) warn(`its name, ${name}, should be that of its folder`);
  const onlyByUser = TRUE.test(await scalarOf(fields.get("disable-model-invocation")));
  return { name, ...(await contentOf(markdown, warn)), folder, onlyByUser };
}

/** `path` is the file's, from the folder of commands. Only the user runs a command, so it costs the prompt nothing. */
export async function parseCommand(content: string, path: string, warn: (fault: string) => void): Promise<Skill> {
  const name = usableName(path.replace(/\.md$/i, "").replaceAll("/", ":").normalize());
  return { name, ...(await contentOf(splitFrontMatter(content), warn)), onlyByUser: true };
}

async function contentOf(
  { fields, body }: Markdown,
  warn: (fault: string) => void,
): Promise<Pick<Skill, "description" | "argumentHint" | "instructions">> {
  const given = await proseOf(fields?.get("description"));
  const description = given || (await proseOf(body.split("\n", 1)[0]?.replace(/^#+/, "")));
  if (!description) throw new Error("it has no description and no instructions");
  if (given.length > MAX_DESCRIPTION_CHARS) warn(`its description is cut to ${MAX_DESCRIPTION_CHARS} characters`);
  return {
    description: clip(description, MAX_DESCRIPTION_CHARS),
    argumentHint: await proseOf(fields?.get("argument-hint")),
    instructions: body,
  };
}

function isUsable(name: string): boolean {
  return name.length <= MAX_NAME_CHARS && USABLE_NAME.exec(name)?.[0] === name;
}

function usableName(text: string): string {
  const name = text.match(new RegExp(USABLE_NAME, "gu"))?.join("-") ?? "";
  if (!isUsable(name)) throw new Error(`its name must be 1 to ${MAX_NAME_CHARS} letters, digits and hyphens`);
  return name;
}
