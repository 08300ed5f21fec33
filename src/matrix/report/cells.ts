import type { Cell, Results } from "../results.js";
import { html, type Markup } from "./markup.js";
import { cellDuration, outcomeOf } from "./table.js";

const SIGNS: Readonly<Record<string, string>> = { solved: "✓", unsolved: "✗" };

/** Tasks down, arms across, and in each field a link a seed. */
export function taskGrid({ setup, cells }: Results): Markup {
  const link = (task: string, arm: string, seed: number): Markup => {
    const index = cells.findIndex((cell) => cell.task === task && cell.arm === arm && cell.seed === seed);
    const cell = cells[index];
    if (!cell) return html`<span class="chip">not run</span>`;
    const outcome = outcomeOf(cell);
    const label = SIGNS[outcome] ? `${SIGNS[outcome]} ${cellDuration(cell.wallMs)}` : outcome;
    return html`<a class="chip ${outcome}" href="#cell-${index}" title="seed ${seed}: ${outcome}">${label}</a>`;
  };
  const rows = setup.tasks.map(({ name: task }) => {
    const fields = setup.arms.map(({ name }) => html`<td>${setup.seeds.map((seed) => link(task, name, seed))}</td>`);
    return html`<tr><th>${task}</th>${fields}</tr>\n`;
  });
  const headings = setup.arms.map(({ name }) => html`<th>${name}</th>`);
  return html`<table class="grid"><tr><th>task</th>${headings}</tr>\n${rows}</table>`;
}

/** Each is hidden until its link is followed, which takes no script. */
export function transcripts({ setup, cells }: Results): Markup[] {
  return cells.map((cell, index) => {
    const prompt = setup.tasks.find(({ name }) => name === cell.task)?.prompt ?? "";
    return html`<section class="transcript" id="cell-${index}"><div>
<a class="close" href="#tasks">Close</a>
<h2>${cell.task}, ${cell.arm}, seed ${cell.seed} <span class="chip ${outcomeOf(cell)}">${outcomeOf(cell)}</span></h2>
<p class="note">${factsOf(cell)}</p>
${passage("prompt", "", prompt)}
${cell.transcript.map(({ kind, place, text }) => passage(kind, place, text))}
${passage("reply", "", cell.reply)}${passage("verdict", "", cell.reason)}
</div></section>\n`;
  });
}

function passage(kind: string, place: string, text: string): Markup {
  return text ? html`<h3>${kind} <small>${place}</small></h3><pre class="${kind}">${text}</pre>\n` : html``;
}

function factsOf(cell: Cell): string {
  const { wallMs, ending, verdict, steps, completionTokens, thoughtTokens, cuts, repairs, attempts } = cell;
  const facts = {
    ending,
    "curb's verdict": verdict,
    steps,
    "tokens generated": completionTokens,
    "of them thought": thoughtTokens,
    cuts,
    repairs,
    attempts,
  };
  const known = Object.entries(facts).filter(([, value]) => value !== undefined && value !== null);
  return [cellDuration(wallMs), ...known.map(([name, value]) => `${name}: ${value}`)].join(" · ");
}
