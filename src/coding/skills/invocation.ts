import { displayPath } from "../../workspace/files/paths.js";
import { type Skill, USABLE_NAME } from "./skill-file.js";

const INVOCATION = new RegExp(`^/(${USABLE_NAME.source})(?:\\s+(.*))?$`, "su");
const PLACEHOLDER = /\$ARGUMENTS|\$([1-9])(?![.,]?\d)/g;
const WORD = /"([^"]*)"|(\S+)/g;

export interface Invocation {
  /** Without its slash. */
  readonly name: string;
  readonly argument: string;
}

/** Splits `/NAME arguments`. Undefined for other text, which may begin with a path such as /etc/hosts. */
export function parseInvocation(text: string): Invocation | undefined {
  const [, name, argument = ""] = INVOCATION.exec(text.trimEnd()) ?? [];
  return name === undefined ? undefined : { name: name.normalize(), argument };
}

/** The message that runs a skill or a command. The arguments are only ever text, and none is lost. */
export function skillMessage({ name, instructions, folder }: Skill, argument: string, workspace: string): string {
  // In a skill, "$1" is far likelier to be part of a script.
  const words = folder ? [] : Array.from(argument.matchAll(WORD), ([, quoted, bare]) => quoted ?? bare);
  const placed = new Set<string | undefined>();
  const filled = instructions.replace(PLACEHOLDER, (placeholder, position: string | undefined) => {
    const value = position ? words[Number(position) - 1] : argument;
    placed.add(value);
    return value ?? placeholder;
  });
  const isPlaced = placed.has(argument) || (words.length > 0 && words.every((word) => placed.has(word)));
  return [
    folder && `Follow the skill "${name}". Paths in it are relative to ${displayPath(workspace, folder)}.`,
    filled,
    !isPlaced && argument,
  ]
    .filter(Boolean)
    .join("\n\n");
}
