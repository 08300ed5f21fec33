import { replyOf } from "../../../core/transcript.js";
import { printable } from "../../output/terminal-text.js";
import type { SlashCommand } from "./command.js";

export const copy: SlashCommand = {
  about: "copy the last reply",
  run({ screen, session }) {
    const reply = session.agent.transcript.entries.map(replyOf).findLast(Boolean);
    if (reply === undefined) return screen.note("There is no reply to copy yet.");
    screen.copy(printable(reply).trim());
    screen.note("Sent the last reply to the terminal's clipboard.");
  },
};
