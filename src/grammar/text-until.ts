import { anyBut, choice, type Expression, optional, repeat, sequence } from "./expressions.js";
import type { Rules } from "./rules.js";

/** Any text without some markers is `character* tail`. */
export interface TextRules {
  /** One character, or a `run`. */
  readonly character: Expression;
  /** Text that starts like a marker and then breaks off. */
  readonly run: Expression;
  /** Such text left unfinished at the end. */
  readonly tail: Expression;
}

/** The characters that the markers start with. */
export function leadsOf(markers: readonly string[]): string {
  return [...new Set(markers.flatMap(([lead]) => lead ?? []))].join("");
}

/** Defines `<name>-char`, `-run` and `-tail` for text that holds none of the markers. Each text has one parse. */
export function textUntil(rules: Rules, name: string, markers: readonly string[]): TextRules {
  const leads = leadsOf(markers);
  // Only so does a near miss never overlap the start of a real marker.
  if (markers.some(([, ...rest]) => rest.some((character) => leads.includes(character)))) {
    throw new RangeError(`A marker's first character must not occur inside one: ${markers.join(" ")}`);
  }
  const following = (start: string): string =>
    leadsOf(markers.filter((marker) => marker.startsWith(start)).map((marker) => marker.slice(start.length)));
  const steps = (start: string): string[] => [...following(start)].filter((next) => !markers.includes(start + next));

  const begun = (start: string): Expression[] =>
    steps(start).map((next) => {
      const longer = begun(start + next);
      return sequence(next, longer.length > 0 ? optional(choice(longer)) : "");
    });
  const broken = (start: string): Expression[] =>
    steps(start).map((next) =>
      sequence(next, choice([anyBut(leads + following(start + next)), ...broken(start + next)])),
    );

  const tail = rules.define(`${name}-tail`, repeat(choice(begun("")), 0));
  const run = rules.define(`${name}-run`, sequence(tail, choice(broken(""))));
  return { character: rules.define(`${name}-char`, choice([anyBut(leads), run])), run, tail };
}
