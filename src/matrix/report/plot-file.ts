import type { Results } from "../results.js";
import { sampleOf } from "../stats/sample.js";
import { summarizeArms } from "../stats/summary.js";
import { successChart } from "./charts.js";
import { html } from "./markup.js";

/** Success against time as an image that stands alone, on a dark page too. */
export function plotFile(results: Results): string {
  const models = [...new Set(results.setup.arms.flatMap(({ model }) => model ?? []))].join(", ");
  return html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 952 520" width="952" height="520" color="#1d2129" font-family="system-ui, sans-serif">
<rect width="952" height="520" rx="6" fill="white"/>
<text x="16" y="30" font-size="18" font-weight="600" fill="#1d2129">Success against time${models ? `: ${models}` : ""}</text>
<text x="16" y="52" font-size="13" fill="#5b6270">${sampleOf(results).note} Lines are 95% intervals.</text>
<g transform="translate(16 68)">${successChart(summarizeArms(results))}</g>
</svg>
`.source;
}
