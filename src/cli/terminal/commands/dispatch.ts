import { expandSkill } from "../../../assembly/skills.js";
import { parseInvocation } from "../../../coding/skills/invocation.js";
import { UsageError } from "../../../core/errors.js";
import { byLikeness } from "../../../core/likeness.js";
import { MAX_TIMEOUT_SECONDS } from "../../../tools/shell.js";
import { withMentions } from "../input/mentions.js";
import type { Context } from "./command.js";
import { SLASH_COMMANDS } from "./table.js";

/** Acts on what the user sent: a `!` command, a slash command, a skill or a message. */
export async function dispatch(typed: string, context: Context): Promise<void> {
  const { session, conversation } = context;
  if (typed.startsWith("!")) {
    const command = typed.slice(1).trim();
    if (command === "") throw new UsageError("Put a command after the !, as in !git status.");
    return void (await conversation.run(command, { timeout: MAX_TIMEOUT_SECONDS }));
  }
  const invocation = parseInvocation(typed);
  const name = `/${invocation?.name}`;
  const command = SLASH_COMMANDS.get(name);
  if (invocation && command) {
    if (invocation.argument && !command.argument) throw new UsageError(`${name} takes nothing after it.`);
    return command.run(context, invocation.argument);
  }
  const message = withMentions(typed, session.workspace);
  if (!invocation) return conversation.say(message);
  const text = await expandSkill(message.text, session.start);
  if (text !== undefined) return conversation.say({ ...message, text });
  const [nearest] = byLikeness(name, [...SLASH_COMMANDS.keys(), ...session.skills.map((skill) => `/${skill.name}`)]);
  throw new UsageError(`There is no command ${name}. Did you mean ${nearest}? A space before it sends it as text.`);
}
