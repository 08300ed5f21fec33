import type { CurbEvent } from "../core/events.js";
import type { Editor } from "./editor.js";
import type { ToolCalls } from "./tool-calls.js";

/** Turns one turn's events into updates for the editor. */
export class EditorNarrator {
  /** Whether the model has sent prose in this step. A step that curb wrote sends none. */
  #hasStreamed = false;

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
        this.#hasStreamed = false;
        return editor.endMessage();
      case "thought_delta":
        return editor.write("agent_thought", event.text);
      case "prose_delta":
        this.#hasStreamed = true;
        return editor.write("agent_message", event.text);
      case "progress_note":
        return this.#sayUnstreamed(event.text);
      case "reply":
        await this.#sayUnstreamed(event.answer ?? event.text);
        return event.remarks && this.#say(event.remarks.join("\n\n"));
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

  async #sayUnstreamed(text: string): Promise<void> {
    if (!this.#hasStreamed) await this.#say(text);
  }

  async #say(text: string): Promise<void> {
    this.editor.endMessage();
    await this.editor.write("agent_message", text);
  }

  #inform(message: string): Promise<void> {
    return this.editor.show({ level: "info", message });
  }
}
