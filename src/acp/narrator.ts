import type { CurbEvent } from "../core/events.js";
import type { Editor } from "./editor.js";
import type { ToolCalls } from "./tool-calls.js";

const PARAGRAPH_BREAK = "\n\n";

/** Turns one turn's events into updates for the editor. */
export class Narrator {
  /** The prose that this step has sent so far. */
  #streamed = "";

  constructor(
    private readonly editor: Editor,
    private readonly calls: ToolCalls,
    private readonly contextSize: number,
  ) {}

  async tell(event: CurbEvent): Promise<void> {
    const { editor } = this;
    await this.calls.observe(event);
    switch (event.type) {
      case "step_started":
        return editor.endMessage();
      case "step_finished":
        this.#streamed = "";
        return editor.endMessage();
      case "thought_delta":
        return editor.write("agent_thought", event.text);
      case "prose_delta":
        this.#streamed += event.text;
        return editor.write("agent_message", event.text);
      case "progress_note":
      case "reply":
        return this.#sayRest(event.text);
      case "llm_completion": {
        const used = event.promptTokens + event.completionTokens;
        return editor.send({ sessionUpdate: "usage_update", used, size: this.contextSize });
      }
      case "notice":
        return editor.note(event);
      case "compaction":
        return this.#inform(`Compacted from ${event.tokensBefore} to ${event.tokensAfter} tokens.`);
      case "attempt_started":
        return event.attempt > 1 ? this.#inform(`The check still fails. Attempt ${event.attempt} begins.`) : undefined;
    }
  }

  /** A reply may go on past the prose that was streamed, or come with none. */
  async #sayRest(text: string): Promise<void> {
    const paragraphs = text.split(PARAGRAPH_BREAK);
    let searched = 0;
    const firstUnsaid = paragraphs.findIndex((paragraph) => {
      searched = this.#streamed.indexOf(paragraph.trim(), searched);
      return searched < 0;
    });
    if (firstUnsaid < 0) return;
    this.editor.endMessage();
    await this.editor.write("agent_message", paragraphs.slice(firstUnsaid).join(PARAGRAPH_BREAK));
  }

  #inform(message: string): Promise<void> {
    return this.editor.show({ level: "info", message });
  }
}
