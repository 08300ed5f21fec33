import type { CurbEvent } from "../core/events.js";
import type { Emit } from "./backend.js";

/** Passes on the thoughts among an answer's events, each step's as a paragraph of its own. */
export function thoughtRelay(emit: Emit): (event: CurbEvent) => void {
  let hasThought = false;
  let gap = "";
  return (event) => {
    if (event.type === "step_started") gap = hasThought ? "\n\n" : "";
    if (event.type !== "thought_delta") return;
    emit({ type: "thought", text: gap + event.text });
    [hasThought, gap] = [true, ""];
  };
}
