import { z } from "zod";
import { UsageError } from "../core/errors.js";
import type { AssistantEntry, UserEntry } from "../core/transcript.js";
import { writtenStep } from "../core/transcript.js";

/** One message of a starting history. */
export interface Message {
  readonly role: "user" | "assistant";
  readonly content: string;
}

const messagesSchema = z.array(z.object({ role: z.enum(["user", "assistant"]), content: z.string().min(1) }));

export function startingEntries(messages: readonly Message[]): (UserEntry | AssistantEntry)[] {
  const { data, error } = messagesSchema.safeParse(messages);
  if (error) {
    const where = z.core.toDotPath(["messages", ...(error.issues[0]?.path ?? [])]);
    throw new UsageError(
      `The option "${where}" has a bad value: give each message the role "user" or "assistant", and text as its content.`,
    );
  }
  return data.map(({ role, content }) => (role === "user" ? { role, text: content } : writtenStep(content)));
}
