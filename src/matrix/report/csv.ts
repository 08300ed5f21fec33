import { stringify } from "csv-stringify/sync";
import { isFalseClaim, METRIC_NAMES, type Results } from "../results.js";

const COLUMNS = [
  ...["arm", "model", "engine", "thinking", "task", "seed", "solved", "stoppedByItself", "ending", "wallMs"],
  ...METRIC_NAMES,
  ...["reason", "reply", "server", "backend", "curb", "node", "nodeLlamaCpp"],
  ...[
    "cpu",
    "cores",
    "memoryGb",
    "platform",
    "finishedAt",
    "falseClaim",
    "testPassed",
    "attempts",
    "waitedMs",
    "verdict",
  ],
];
const MAX_TEXT_CHARS = 500;

/** A line a cell. Whole texts are in results.json. */
export function toCsv({ setup, cells }: Results): string {
  const rows = cells.map((cell) => ({
    ...setup.versions,
    ...setup.hardware,
    ...setup.arms.find(({ name }) => name === cell.arm),
    ...cell,
    falseClaim: isFalseClaim(cell),
  }));
  const string = (text: string): string =>
    text
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim()
      .slice(0, MAX_TEXT_CHARS)
      .toWellFormed();
  return stringify(rows, { header: true, columns: COLUMNS, escape_formulas: true, cast: { boolean: String, string } });
}
