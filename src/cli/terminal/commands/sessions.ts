import { UsageError } from "../../../core/errors.js";
import { printable, printableLine } from "../../output/terminal-text.js";
import type { OpenSession } from "../state/open-session.js";
import type { Context, SlashCommand } from "./command.js";

const ABOUT_CHARS = 200;

export const newSession: SlashCommand = { about: "start a new session", run: (context) => open(context) };

export const resume: SlashCommand = {
  argument: "ID",
  about: "go on with an earlier session",
  choices: async (session) =>
    (await session.otherSessions()).map(({ id, updatedAt, task = "" }) => ({
      label: id,
      about: `${new Date(updatedAt).toLocaleString("sv").slice(5, 16)}  ${printableLine(task, ABOUT_CHARS)}`,
    })),
  async run(context, id) {
    if (id) return open(context, id);
    // The menu lists them.
    if ((await context.session.otherSessions()).length > 0) context.composer.replace("/resume ");
    else context.screen.note('This workspace has no other session: "curb sessions" lists all.');
  },
};

export const rewind: SlashCommand = {
  argument: "N",
  about: "go back to just before a message",
  choices: (session) =>
    messagesOf(session)
      .map(({ text }, at) => ({ label: String(at + 1), about: printableLine(text, ABOUT_CHARS) }))
      .reverse(),
  async run({ screen, work, session, composer }, number) {
    const messages = messagesOf(session);
    if (messages.length === 0) return screen.note("There is no message to go back to.");
    if (!number) return composer.replace("/rewind ");
    const message = messages[Number(number) - 1];
    if (!message) throw new UsageError(`/rewind takes a message's number, from 1 to ${messages.length}.`);
    await work.alone("rewinding", () => session.rewind(message.index));
    screen.note(
      `The conversation is back before message ${number}. Files are as they were left: /undo takes those back.`,
    );
    composer.replace(printable(message.text) + composer.draft.text);
  },
};

function open({ work, session }: Context, id?: string): Promise<void> {
  return work.stoppable("opening a session", "you are still in this session", (signal) => session.switchTo(id, signal));
}

function messagesOf({ agent }: OpenSession): { readonly index: number; readonly text: string }[] {
  return agent.transcript.entries.flatMap((entry, index) => (entry.role === "user" ? { index, text: entry.text } : []));
}
