import { type Cell, isFalseClaim, type Metrics } from "../results.js";
import { type ArmSummary, meanOf } from "../stats/summary.js";

const UNKNOWN = "-";

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function cellDuration(ms: number): string {
  const seconds = ms / 1000;
  if (seconds < 1000) return `${seconds.toFixed(seconds < 100 ? 1 : 0)} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function outcomeOf({ solved, ending }: Cell): string {
  if (solved) return "solved";
  return ending === "timeout" || ending === "crash" || ending === "failed" ? ending : "unsolved";
}

/** The headings, then a row an arm. Figures after the counts are means of a cell. */
export function summaryRows(arms: readonly ArmSummary[]): string[][] {
  const headings = [
    "arm",
    "solved",
    "success (95%)",
    "self-stopped",
    "false claims",
    "with test failing",
    "time",
    "steps",
    "tokens",
    "thought",
    "cuts",
    "repairs",
    "cached",
  ];
  return [headings, ...arms.map(rowOf)];
}

function rowOf(arm: ArmSummary): string[] {
  const { name, cells, success, seconds } = arm;
  const count = (holds: (cell: Cell) => boolean): string => `${cells.filter(holds).length}/${cells.length}`;
  const hasTests = cells.some(({ testPassed }) => testPassed !== undefined);
  const figure = (metric: keyof Metrics, digits: number): string => meanOf(arm, metric)?.toFixed(digits) ?? UNKNOWN;
  const [cached, prompt] = [meanOf(arm, "cachedTokens"), meanOf(arm, "promptTokens")];
  return [
    name,
    count(({ solved }) => solved),
    `${percent(success.value)} (${Math.round(success.low * 100)}-${Math.round(success.high * 100)})`,
    count(({ stoppedByItself }) => stoppedByItself),
    count(isFalseClaim),
    hasTests ? count(({ claimedSuccess, testPassed }) => claimedSuccess === true && testPassed === false) : UNKNOWN,
    cellDuration(seconds.value * 1000),
    figure("steps", 1),
    figure("completionTokens", 0),
    figure("thoughtTokens", 0),
    figure("cuts", 1),
    figure("repairs", 1),
    prompt ? percent((cached ?? 0) / prompt) : UNKNOWN,
  ];
}
