import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { diffBlock } from "../../src/cli/terminal/text/calls.js";

test("a long line of a diff keeps its mark and its indentation when it is cut", () => {
  const [item, nested] = [`- ${"item ".repeat(50)}`, `    ${"word ".repeat(50)}`];
  const { rows } = diffBlock({ name: "edit", args: { old: item, new: `${item}\n${nested}` } });
  const starts = rows.map(({ lead, text }) => stripVTControlCharacters(lead + text).slice(0, 12));
  expect(starts).toEqual(["    - item i", "  +     word"]);
});
