import { escapeUTF8 } from "entities";

const CELL = { width: 8.4, height: 19 };
const MARGIN = 16;
const COLOURS = ["#8b949e", "#ff7b72", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#e6edf3"];

function styleOf(cell) {
  const colour = cell.isFgPalette() ? COLOURS[cell.getFgColor() % 8] : COLOURS[7];
  return `fill="${colour}"${cell.isBold() ? ' font-weight="bold"' : ""}${cell.isDim() ? ' opacity=".6"' : ""}`;
}

/** Runs of one style. Each is stretched to its cells, so that the picture holds in any monospace font. */
function textRuns(line, row, workspace) {
  const runs = [];
  for (let column = 0; column < line.translateToString(true).trimEnd().length; column++) {
    const cell = line.getCell(column);
    const style = styleOf(cell);
    if (runs.at(-1)?.style !== style) runs.push({ style, column, text: "" });
    runs.at(-1).text += cell.getChars() || " ";
  }
  const y = MARGIN + (row + 0.75) * CELL.height;
  return runs
    .filter(({ text }) => text.trim())
    .map((run) => ({ ...run, text: run.text.replace(workspace, "<workspace>") }))
    .map(({ style, column, text }) => {
      const [x, length] = [MARGIN + column * CELL.width, text.length * CELL.width].map((value) => value.toFixed(1));
      return `<text x="${x}" y="${y}" textLength="${length}" ${style}>${escapeUTF8(text.replaceAll(" ", "\u00a0"))}</text>`;
    });
}

/** A terminal emulator's lines as an SVG picture, with a label for the workspace's temporary path. */
export function screenshot(lines, workspace) {
  const [width, height] = [lines[0].length * CELL.width, lines.length * CELL.height].map((size) => size + 2 * MARGIN);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="monospace" font-size="14">`,
    "<title>A conversation in curb's terminal</title>",
    `<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
    ...lines.flatMap((line, row) => textRuns(line, row, workspace)),
    "</svg>\n",
  ].join("\n");
}
