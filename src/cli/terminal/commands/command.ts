import type { Parts } from "../parts.js";
import type { OpenSession } from "../state/open-session.js";

export interface Context extends Parts {
  leave(): void;
}

export interface Choice {
  readonly label: string;
  readonly about: string;
}

export interface SlashCommand {
  /** Its name in the help. Without one, the command takes nothing. */
  readonly argument?: string;
  readonly about: string;
  /** What the menu offers for the argument. */
  choices?(session: OpenSession): readonly Choice[] | Promise<readonly Choice[]>;
  run(context: Context, argument: string): void | Promise<void>;
}
