import { countNewlines, fitLines, oneLine, REMARK_CHARS } from "../../core/text.js";
import { isSecret } from "../../workspace/secrets.js";
import { outlineOf } from "../../workspace/symbols/outline.js";
import { outlineLines } from "../../workspace/symbols/outline-lines.js";
import type { Occurrence } from "../../workspace/symbols/parse.js";
import type { IndexedFile } from "../../workspace/symbols/symbol-index.js";
import type { ToolContext } from "../tool.js";

const MAX_BODIES = 3;

interface Hit {
  readonly file: IndexedFile;
  readonly at: Occurrence;
}

/** The code of a few definitions. Undefined for more, since the list of their places then serves better. */
export async function showBodies(hits: readonly Hit[], context: ToolContext): Promise<string | undefined> {
  if (hits.length > MAX_BODIES || hits.some(({ file }) => isSecret(file.path))) return undefined;
  const room = Math.floor(context.maxOutputChars / hits.length) - REMARK_CHARS;
  const bodies = await Promise.all(hits.map((hit) => bodyOf(hit, room, context)));
  return bodies.includes(undefined) ? undefined : [...new Set(bodies)].join("\n\n");
}

/** A nested function comes inside the one that holds it. A class that is too long comes as its outline. */
async function bodyOf({ file, at }: Hit, room: number, { secrets }: ToolContext): Promise<string | undefined> {
  // Masking keeps the lines where they are, and moves the offsets.
  const text = secrets.mask(file.source.replace(/^\uFEFF/, "")).replaceAll("\r\n", "\n");
  const offset = text.split("\n", at.line).join("\n").length;
  const { declarations = [] } = (await outlineOf(file.path, text)) ?? {};
  const around = declarations.filter(({ start, end }) => start <= offset && offset <= end);
  const declaration = around.findLast(({ name }) => name === at.name) ?? around.at(-1);
  if (!declaration) return undefined;

  const { start, end } = declaration;
  const first = countNewlines(text, 0, start) + 1;
  const lines = text.slice(start, end).split("\n");
  const heading = `${oneLine(file.path)}, lines ${first}-${first + lines.length - 1}`;
  if (end - start <= room) return [`${heading}:`, ...lines].join("\n");
  const members = declarations.filter((each) => each.start >= start && each.start < end);
  if (members.length > 1) return [`${heading}, in outline:`, ...outlineLines(text, members, room)].join("\n");
  const shown = fitLines(lines, Infinity, room);
  return [`${heading}:`, ...shown, `[For more, read with offset ${first + shown.length}.]`].join("\n");
}
