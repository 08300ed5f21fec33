import { DELEGATE_TOOL } from "../agent/subagents/delegate.js";
import { CHECK_TOOL } from "../coding/verify/check-tool.js";
import { SKILL_TOOL } from "../core/calls.js";
import { UsageError } from "../core/errors.js";
import { FETCH_TOOL } from "../tools/fetch.js";
import type { Tool } from "../tools/tool.js";

export interface ChosenBuiltins {
  readonly isChosen: (name: string) => boolean;
  readonly delegates: boolean;
}

/** The built-in tools that are wanted, all by default, without those that `leftOut` names. */
export function chooseBuiltins(
  all: readonly Tool[],
  wanted: readonly string[] | undefined,
  leftOut: readonly string[],
): ChosenBuiltins {
  const names = [...new Set([...all.map(({ name }) => name), FETCH_TOOL, CHECK_TOOL, SKILL_TOOL, DELEGATE_TOOL])];
  const unknown = wanted?.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(
      `The option "builtinTools" names ${JSON.stringify(unknown)}: use some of ${names.join(", ")}.`,
    );
  }
  const isChosen = (name: string): boolean => (wanted ?? names).includes(name) && !leftOut.includes(name);
  return { isChosen, delegates: isChosen(DELEGATE_TOOL) };
}
