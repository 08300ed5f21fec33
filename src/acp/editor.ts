import type {
  AgentContext,
  ClientCapabilities,
  PermissionOption,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { unlessAborted } from "../core/interruption.js";
import type { NoticeEvent, SetupEvent } from "../core/progress.js";
import { asPlainMarkdown } from "./markdown.js";

/** The editor, as one session sees it. */
export class Editor {
  sessionId = "";
  /** Held back until a turn runs: before that, the editor may not know the session. */
  #waiting: NoticeEvent[] | undefined = [];
  #messages = 0;
  #latest: SessionUpdate["sessionUpdate"] | undefined;
  #continues = false;

  constructor(
    private readonly client: AgentContext,
    private readonly capabilities: ClientCapabilities,
    private readonly log: (event: SetupEvent) => void,
  ) {}

  /** A send fails only once the connection has closed, and that ends the turn by itself. */
  async send(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate.endsWith("_chunk") || update.sessionUpdate === "tool_call")
      this.#latest = update.sessionUpdate;
    await this.client.notify("session/update", { sessionId: this.sessionId, update }).catch(() => {});
  }

  /** Adds to the current message, or begins one. */
  async write(author: "user_message" | "agent_message" | "agent_thought", text: string): Promise<void> {
    if (text === "") return;
    const sessionUpdate = `${author}_chunk` as const;
    const follows = this.#latest === sessionUpdate;
    // An editor that knows no message ids runs neighbouring messages together.
    const gap = follows && !this.#continues ? "\n\n" : "";
    if (!follows || !this.#continues) this.#messages++;
    this.#continues = true;
    await this.send({
      sessionUpdate,
      messageId: `message_${this.#messages}`,
      content: { type: "text", text: gap + text },
    });
  }

  endMessage(): void {
    this.#continues = false;
  }

  /** Logs the event, and shows a warning in the conversation too. */
  note(event: SetupEvent): void {
    this.log(event);
    if (event.type !== "notice" || event.level !== "warning") return;
    if (this.#waiting) this.#waiting.push(event);
    else void this.show(event);
  }

  async beginTurn(): Promise<void> {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    // The editor has put the user's message in between.
    this.#latest = undefined;
    for (const notice of waiting) await this.show(notice);
  }

  async show({ level, message }: Omit<NoticeEvent, "type">): Promise<void> {
    if (this.capabilities.session?.notices)
      return this.send({ sessionUpdate: "notice", severity: level, title: message });
    this.endMessage();
    const sent = this.write("agent_message", `> curb: ${asPlainMarkdown(message)}`);
    this.endMessage();
    await sent;
  }

  /** The id of the option that the user chose. Undefined if they chose none. */
  async ask(toolCall: ToolCallUpdate, options: PermissionOption[], signal: AbortSignal): Promise<string | undefined> {
    const asking = this.client.request("session/request_permission", { sessionId: this.sessionId, toolCall, options });
    const answer = await unlessAborted(asking, signal).catch(() => undefined);
    return answer?.outcome?.outcome === "selected" ? answer.outcome.optionId : undefined;
  }
}
