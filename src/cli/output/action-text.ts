import type { CallDeltaEvent, ProseDeltaEvent } from "../../core/events.js";

/** An action as people read it while it is written: its prose, and each call's tool and arguments. */
export class ActionText {
  #argument: string | undefined;

  /** What an event adds to it. */
  add(event: ProseDeltaEvent | CallDeltaEvent): string {
    if (event.type === "prose_delta") return event.text;
    const continues = event.argument === this.#argument;
    this.#argument = event.argument;
    if (event.phase === "started") return `\n${event.tool}`;
    return event.phase === "finished" || continues ? event.text : `\n${event.argument}: ${event.text}`;
  }
}
