import { basename } from "node:path";
import { UsageError } from "../../core/errors.js";

/** Another agent, run as a command in the cell's workspace. What it prints is its reply. */
export interface OutsideHarness {
  readonly command: readonly string[];
  /** Run before each cell's clock starts, to put the harness's system prompt in the server's cache. */
  readonly warmUp?: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The matrix file's. */
  readonly folder: string;
}

export type Placeholder = "prompt" | "server" | "model" | "seed" | "home" | "matrix";

const PLACEHOLDER = /\{(prompt|server|model|seed|home|matrix)\}/g;
const PROMPT_ARGUMENT = /^(--?[\w-]+=)?\{prompt\}$/;
const SHELL = /^(ba|da|k|z|fi)?sh$/;

/** In one pass, so that a prompt which spells a placeholder stays as it is. */
export function fillIn(text: string, values: Readonly<Record<Placeholder, string>>): string {
  return text.replace(PLACEHOLDER, (_, name: Placeholder) => values[name]);
}

export function uses({ command, warmUp = [], env }: OutsideHarness, name: Placeholder): boolean {
  return [...command, ...warmUp, ...Object.values(env)].some((text) => text.includes(`{${name}}`));
}

/** A prompt holds quotes and backticks, so it must never become part of a script. */
export function requireSafePrompt({ command, warmUp }: OutsideHarness, where: string): void {
  if (warmUp?.some((word) => word.includes("{prompt}"))) {
    throw new UsageError(`${where} has {prompt} in "warmUp", which runs off the clock: use a text of its own.`);
  }
  const hasShell = command.some((word) => SHELL.test(basename(word)));
  const isScript = (index: number): boolean => index === 0 || (hasShell && /^-\w*c$/.test(command[index - 1] ?? ""));
  if (command.some((word, index) => word.includes("{prompt}") && (!PROMPT_ARGUMENT.test(word) || isScript(index)))) {
    throw new UsageError(`${where} has {prompt} where it could be run as code: make it an argument of its own.`);
  }
}
