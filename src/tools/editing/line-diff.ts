import { diffArrays } from "diff";
import { splitAtBreaks } from "../../core/text.js";

/** Past this many changed lines, finding the common ones would stall the screen. */
export const MAX_EDIT_LENGTH = 500;

/** Every line of both texts, after "-" if it goes, "+" if it comes, and a space if it stays. */
export function lineDiff(before: string, after: string): string[] {
  const [old, next] = [splitAtBreaks(before), splitAtBreaks(after)];
  const parts = diffArrays(old, next, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: old, removed: true, added: false },
    { value: next, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) => value.map((line) => (added ? "+" : removed ? "-" : " ") + line));
}
