import { DEFAULT_CHECK_SECONDS } from "../../../assembly/role.js";
import { UsageError } from "../../../core/errors.js";
import { describeCheck } from "../../output/work-text.js";
import type { SlashCommand } from "./command.js";

export const check: SlashCommand = {
  argument: "COMMAND",
  about: "run the check, or set it; off for none",
  async run({ screen, work, session, conversation }, argument) {
    if (argument === "off") {
      return work.alone("setting the check", async () => {
        session.check = undefined;
        screen.note("There is no check now.");
      });
    }
    const command = argument || (session.check ?? session.narrator.latestCheck);
    if (command === undefined) throw new UsageError("There is no check yet. Set one, as in /check npm test.");
    const timeout = session.start.config.checkTimeout ?? DEFAULT_CHECK_SECONDS;
    // A turn runs a check that is set, and tells the model of it then.
    const { ok } = await conversation.run(command, {
      timeout,
      asCheck: true,
      unshared: Boolean(argument || session.check),
    });
    screen.note(describeCheck({ command, ok }));
    if (!argument) return;
    session.check = command;
    screen.note("It is the check of each turn until /check off.");
  },
};
