import { UsageError } from "../../core/errors.js";
import { byLikeness } from "../../core/likeness.js";
import type { Thinking } from "../../thinking/setting.js";
import type { Parts } from "./parts.js";
import { dim } from "./text/rows.js";

interface Context extends Parts {
  leave(): void;
}

interface SlashCommand {
  readonly argument?: string;
  readonly about: string;
  run(context: Context, argument: string): void | Promise<void>;
}

export const SLASH_COMMANDS: ReadonlyMap<string, SlashCommand> = new Map<string, SlashCommand>([
  ["/help", { about: "list commands and keys", run: help }],
  ["/thinking", { argument: "VALUE", about: "set the budget: 800, 20s, low, off…", run: thinking }],
  ["/plan", { about: "only tools that read, on or off", run: plan }],
  ["/undo", { about: "restore the last turn's files", run: undo }],
  ["/continue", { about: "go on with an unfinished turn", run: ({ conversation }) => conversation.takeTurn() }],
  ["/compact", { about: "shorten the history now", run: ({ conversation }) => conversation.compact() }],
  ["/new", { about: "start a new session", run: ({ conversation }) => conversation.switchTo() }],
  ["/resume", { argument: "ID", about: "go on with an earlier session", run: resume }],
  ["/exit", { about: "leave", run: ({ leave }) => leave() }],
]);

const KEYS = [
  ["Ctrl-N", "answer now: end the running thought"],
  ["Ctrl-T", "think longer: double its budget"],
  ["Ctrl-O", "unfold thoughts, output and subagents"],
  ["Esc", "interrupt, and keep the session"],
  ["Enter", "send; in a turn, join the next step"],
  ["Ctrl-J", "new line"],
  ["Up, Down", "earlier messages"],
  ["@, Tab", "complete a file's path"],
  ["Ctrl-D", "leave"],
];

/** Undefined for a message, which may begin with a path such as /etc/hosts. */
export function parseCommand(text: string): ((context: Context) => void | Promise<void>) | undefined {
  const [, name, argument = ""] = /^(\/[a-z]+)(?:\s+(.*))?$/s.exec(text.trimEnd()) ?? [];
  if (name === undefined) return undefined;
  const command = SLASH_COMMANDS.get(name);
  if (!command) {
    const [nearest] = byLikeness(name, [...SLASH_COMMANDS.keys()]);
    throw new UsageError(`There is no command ${name}. Did you mean ${nearest}? A space before it sends it as text.`);
  }
  if (argument && !command.argument) throw new UsageError(`${name} takes nothing after it.`);
  return (context) => command.run(context, argument);
}

function help({ screen }: Context): void {
  const commands = [...SLASH_COMMANDS].map(([name, { argument = "", about }]) => [`${name} ${argument}`, about]);
  for (const table of [commands, KEYS]) {
    screen.print({
      gap: true,
      rows: table.map(([name = "", about = ""]) => ({ lead: name.padEnd(17), text: dim(about) })),
    });
  }
}

function thinking({ screen, conversation }: Context, value: string): void {
  if (value) conversation.thinking = value as Thinking;
  screen.note(
    value ? `Thinking is ${conversation.thinking} from the next step.` : `Thinking is ${conversation.thinking}.`,
  );
}

function plan({ screen, conversation: { agent } }: Context): void {
  agent.plan = !agent.plan;
  screen.note(agent.plan ? "Plan mode is on: only tools that read. /plan ends it." : "Plan mode is off.");
}

async function undo({ screen, conversation }: Context): Promise<void> {
  const { restored, refused, ranCommands } = await conversation.undo();
  if (restored.length + refused.length === 0) screen.note("There is no write or edit to undo.");
  for (const path of restored) screen.note(`Restored ${path}.`);
  for (const path of refused) screen.warn(`Not restored, since it has changed: ${path}`);
  if (ranCommands) screen.warn("That turn ran shell commands; their effects are not undone.");
  else screen.note("The effects of shell commands are never undone.");
}

async function resume({ screen, conversation, composer }: Context, id: string): Promise<void> {
  if (id) return conversation.switchTo(id);
  // The menu lists them.
  if ((await conversation.otherSessions()).length > 0) composer.replace("/resume ");
  else screen.note('This workspace has no other session: "curb sessions" lists all.');
}
