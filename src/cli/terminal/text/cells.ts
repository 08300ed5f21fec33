import stringWidth from "string-width";

const segmenter = new Intl.Segmenter();
const ASCII = /^[ -~\n]*$/;

export function graphemes(text: string): string[] {
  return ASCII.test(text) ? [...text] : Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/**
 * Breaks text into screen lines, which joined are the text again, line breaks included. The live area has to know
 * its height: where that passes the screen's, Ink prints the whole conversation again for every frame.
 */
export function screenLines(text: string, width: number): string[] {
  const lines: string[] = [];
  let [line, used] = ["", 0];
  for (const grapheme of graphemes(text)) {
    const cells = grapheme === "\n" ? 0 : ASCII.test(grapheme) ? 1 : stringWidth(grapheme);
    if (used + cells > width) {
      const wordStart = line.lastIndexOf(" ") + 1 || line.length;
      lines.push(line.slice(0, wordStart));
      line = line.slice(wordStart);
      used = stringWidth(line);
    }
    line += grapheme;
    used += cells;
    if (grapheme !== "\n") continue;
    lines.push(line);
    [line, used] = ["", 0];
  }
  return [...lines, line];
}
