import { escapeUTF8 } from "entities";

/** Text that is already HTML. */
export class Markup {
  constructor(readonly source: string) {}
}

type Part = Markup | string | number | readonly Part[];

/** Escapes every value but `Markup`, so that nothing a model wrote can become a tag. */
export function html(literals: TemplateStringsArray, ...values: readonly Part[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...values.map(render)));
}

function render(part: Part): string {
  if (part instanceof Markup) return part.source;
  return typeof part === "object" ? part.map(render).join("") : escapeUTF8(String(part));
}
