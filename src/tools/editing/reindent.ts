export interface Line {
  readonly indent: string;
  readonly body: string;
}

/** A line of `old`, and how the file really indents it. */
export interface MatchedLine extends Line {
  readonly real: string;
}

export function splitLines(text: string): Line[] {
  return text.split(/\r?\n/).map((line) => {
    const indent = /^[ \t]*/.exec(line)?.[0] ?? "";
    return { indent, body: line.slice(indent.length) };
  });
}

/**
 * Indents the new lines as the file does, going by how the old lines were off. Gives nothing where that doesn't settle
 * a line's depth, since a wrong guess changes what Python or YAML means.
 */
export function reindent(lines: readonly Line[], matched: readonly MatchedLine[]): string[] | undefined {
  const [first, ...later] = matched;
  const literal = lines.map(({ indent, body }) => indent + body);
  if (!first) return literal;
  const newFirstIndent = lines[0]?.indent;
  if (newFirstIndent !== first.indent && newFirstIndent === first.real) return literal;

  // Text copied from a line's first word on has lost only that line's indentation.
  const onlyFirstIsOff = first.indent === "" && later.length > 0 && later.every(({ indent, real }) => indent === real);
  const translate = indentTranslator(onlyFirstIsOff ? later : matched);
  const filled = lines.filter(({ body }) => body !== "");
  const lineForLine =
    filled.length === matched.length && filled.every((line, at) => line.indent === matched[at]?.indent);
  let filledAt = 0;
  const result = lines.map(({ indent, body }, index) => {
    if (body === "") return "";
    const twin = matched[filledAt++];
    const keepsIndent = lineForLine || (index === 0 && indent === first.indent);
    const real = keepsIndent ? twin?.real : translate(indent);
    return real === undefined ? undefined : real + body;
  });
  return result.every((line) => line !== undefined) ? result : undefined;
}

function indentTranslator(matched: readonly MatchedLine[]): (indent: string) => string | undefined {
  if (matched.every(({ indent, real }) => indent === real)) return (indent) => indent;
  const known = new Map(matched.map(({ indent, real }) => [indent, real]));
  if (matched.some(({ indent, real }) => known.get(indent) !== real)) return () => undefined;

  const levels = [...known].sort(([a], [b]) => a.length - b.length);
  const [shallow = "", shallowReal = ""] = levels[0] ?? [];
  const [deep = "", deepReal = ""] = levels.at(-1) ?? [];
  // File characters for each of the model's: from two depths, or from one where tabs stand for spaces.
  let scale = 1;
  if (deep.length > shallow.length) scale = (deepReal.length - shallowReal.length) / (deep.length - shallow.length);
  else if (deep !== "" && deepReal !== "" && deep[0] !== deepReal[0]) scale = deepReal.length / deep.length;

  return (indent) => {
    if (known.has(indent)) return known.get(indent);
    const blank = deepReal[0] ?? indent[0] ?? " ";
    // With no indented line in `old`, nothing says how many spaces make a tab.
    if (deep === "" && indent[0] !== blank) return undefined;
    const width = shallowReal.length + (indent.length - shallow.length) * scale;
    return scale > 0 && width >= 0 && Number.isInteger(width) ? blank.repeat(width) : undefined;
  };
}
