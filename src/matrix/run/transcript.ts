import type { CurbEvent } from "../../core/events.js";
import { cutMiddle } from "../../core/text.js";
import type { Secrets } from "../../workspace/secrets/filter.js";
import type { Passage } from "../results.js";

const MAX_PASSAGE_CHARS = 20_000;

export function shorten(text: string): string {
  return cutMiddle(text, MAX_PASSAGE_CHARS, "Results keep only the two ends.");
}

/** Built from the events as they come, so that a timeout or a crash still leaves what happened. */
export class TranscriptRecorder {
  readonly #passages: Passage[] = [];
  readonly #streaming = new Map<string, Passage>();

  note(event: CurbEvent, agent: string = ""): void {
    const place = [agent, "step" in event ? `step ${event.step}` : ""].filter(Boolean).join(", ");
    switch (event.type) {
      case "subagent_event":
        this.note(event.event, `subagent ${event.id.slice(0, 4)}`);
        break;
      case "step_started":
        this.#streaming.delete(agent);
        break;
      case "thought_delta":
      case "action_delta": {
        const kind = event.type === "thought_delta" ? "thought" : "action";
        const current = this.#streaming.get(agent);
        if (current?.kind === kind) current.text += event.text;
        else this.#streaming.set(agent, this.#add(kind, place, event.text));
        break;
      }
      case "tool_result":
        this.#add(event.ok ? "result" : "failure", `${place}, ${event.tool}`, event.output);
        break;
      case "question_answered":
        this.#add("action", `${place}, ${event.topic}`, event.answer);
        break;
      case "check_finished":
        this.#add(event.ok ? "result" : "failure", "check", `$ ${event.command}\n${event.output}`);
        break;
      case "attempt_started":
        this.#add("notice", place, `Attempt ${event.attempt}.`);
        break;
      case "notice":
        this.#add("notice", place, event.message);
        break;
      case "compaction":
        this.#add("notice", place, `Compacted from ${event.tokensBefore} to ${event.tokensAfter} tokens.`);
        break;
    }
  }

  /** `log` is what an outside harness wrote to stderr. */
  finish(log: string, secrets: Secrets): Passage[] {
    this.#add("log", "", log);
    return this.#passages
      .map((each) => ({ ...each, text: shorten(secrets.mask(each.text.trim())) }))
      .filter(({ text }) => text);
  }

  #add(kind: Passage["kind"], place: string, text: string): Passage {
    const passage = { kind, place, text };
    this.#passages.push(passage);
    return passage;
  }
}
