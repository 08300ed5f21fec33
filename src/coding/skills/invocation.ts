import { displayPath } from "../../workspace/files/paths.js";
import type { Skill } from "./skill-file.js";

const PLACEHOLDER = "$ARGUMENTS";

export interface Invocation {
  /** Without its slash. */
  readonly name: string;
  readonly argument: string;
}

/** Splits `/NAME arguments`. Undefined for other text, which may begin with a path such as /etc/hosts. */
export function parseInvocation(text: string): Invocation | undefined {
  const [, name, argument = ""] = /^\/([\p{L}\p{N}_-]+)(?:\s+(.*))?$/su.exec(text.trimEnd()) ?? [];
  return name === undefined ? undefined : { name: name.normalize(), argument };
}

/** The message that runs a skill. The arguments are only ever text. */
export function skillMessage({ name, instructions, folder }: Skill, argument: string, workspace: string): string {
  const parts = instructions.split(PLACEHOLDER);
  return [
    `Follow the skill "${name}". Paths in it are relative to ${displayPath(workspace, folder)}.`,
    parts.join(argument),
    parts.length === 1 && argument,
  ]
    .filter(Boolean)
    .join("\n\n");
}
