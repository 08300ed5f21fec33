import type { CommandOptions } from "../../../agent/agent.js";
import type { ToolResult } from "../../../core/calls.js";
import type { CurbEvent } from "../../../core/events.js";
import { userBlock } from "../text/messages.js";
import type { OpenSession } from "./open-session.js";
import type { Screen } from "./screen.js";
import type { Work } from "./work.js";

export interface ShownMessage {
  /** What the screen shows. */
  readonly typed: string;
  /** What the model reads. */
  readonly text: string;
  readonly files?: readonly string[];
  /** It is no work on the code, so a failing check must not turn it into some. */
  readonly skipsCheck?: boolean;
}

const TURN = "working";

/** Passes the user's messages and commands to the agent, and its events to the narrator. */
export class Conversation {
  constructor(
    private readonly session: OpenSession,
    private readonly work: Work,
    private readonly screen: Screen,
  ) {}

  /** Starts a turn, or joins the one that is running. Where it can't join, it starts one when the work ends. */
  async say(message: ShownMessage): Promise<void> {
    const { current } = this.work;
    if (!current) return this.takeTurn(message);
    if (current.label === TURN && !current.stop.signal.aborted && !message.files?.length)
      return this.session.agent.steer(message.text);
    this.screen.hint = "Your message is sent when this ends.";
    await current.ended;
    this.screen.hint = undefined;
    return this.say(message);
  }

  takeTurn(message?: ShownMessage): Promise<void> {
    const { session, screen } = this;
    return this.work.stoppable(TURN, "the message was not sent", async (signal) => {
      const { agent, check } = session;
      const { text, files = [], skipsCheck } = message ?? {};
      screen.forgetFolds();
      // What an interrupted turn left in the queue comes before the new message.
      const early = message ? agent.queued : [];
      for (const each of message ? [...early, message.typed] : []) screen.print(userBlock(each));
      if (files.length > 0) screen.note(`Attached: ${files.join(", ")}`);
      if (skipsCheck) session.check = undefined;
      await this.#follow(agent.run(text, { signal, files }), early.length).finally(() => {
        if (skipsCheck) session.check = check;
      });
    });
  }

  compact(keep: string | undefined): Promise<void> {
    return this.work.stoppable("compacting", "nothing was compacted", (signal) =>
      this.#follow(this.session.agent.compact({ signal, keep })),
    );
  }

  /** A command of the user's own, with its output on the screen as it comes. */
  run(command: string, options: Pick<CommandOptions, "timeout" | "unshared" | "asCheck">): Promise<ToolResult> {
    const { agent, narrator } = this.session;
    return this.work.alone("running a command", (signal) => {
      this.screen.forgetFolds();
      return narrator.ownCommand(command, (onOutput) => agent.runCommand(command, { ...options, signal, onOutput }));
    });
  }

  async #follow(events: AsyncIterable<CurbEvent>, printedMessages: number = 0): Promise<void> {
    for await (const event of events) {
      if (event.type === "user_message" && printedMessages-- > 0) continue;
      this.session.narrator.tell(event);
    }
  }
}
