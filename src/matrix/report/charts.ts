import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { type ArmSummary, meanOf } from "../stats/summary.js";
import { labelOffsets } from "./labels.js";
import { html, Markup } from "./markup.js";
import { cellDuration, percent } from "./table.js";

const WIDTH = 920;
const LABEL_CHAR_WIDTH = 7.5;
const ARM_COLOURS = [
  "#3558c4",
  "#d9730d",
  "#1a8a5a",
  "#c2334d",
  "#8547c9",
  "#12889e",
  "#8a5a3c",
  "#c24fa0",
  "#6b7a12",
  "#555",
];
const ACTIVITIES = [
  { name: "prefill", metric: "prefillMs", colour: "#97bbf5" },
  { name: "thought", metric: "thoughtMs", colour: "#efb118" },
  { name: "action", metric: "actionMs", colour: "#4269d0" },
  { name: "tools", metric: "toolsMs", colour: "#3ca951" },
] as const;
const SECONDS_AXIS = { label: "Mean seconds a task", labelAnchor: "center", grid: true } as const;
const REST = { name: "other or unknown", colour: "#c4c7cc" };

export function successChart(arms: readonly ArmSummary[]): Markup {
  const points = arms.map(({ name, success, seconds }, index) => ({
    name,
    success,
    seconds,
    colour: armColour(index),
  }));
  type Point = (typeof points)[number];
  const at = { x: (point: Point) => point.seconds.value, y: (point: Point) => point.success.value };
  const whisker = { stroke: "colour", strokeOpacity: 0.35, strokeWidth: 1.5, marker: "tick" } as const;
  const longest = Math.max(0.001, ...points.map(({ seconds }) => seconds.high));
  const labels = labelOffsets(
    points.map((point) => ({
      x: (at.x(point) / longest) * (WIDTH - 56 - labelWidth(arms)),
      y: (1 - at.y(point)) * 322,
      width: LABEL_CHAR_WIDTH * point.name.length,
    })),
  ).map((offset, index) =>
    Plot.text([points[index]], { ...at, ...offset, text: "name", fill: "colour", stroke: "white", fontWeight: 600 }),
  );
  return draw({
    height: 440,
    marginTop: 36,
    marginLeft: 56,
    marginRight: labelWidth(arms),
    x: { ...SECONDS_AXIS, domain: [0, longest] },
    y: { label: "Tasks solved", domain: [0, 1], tickFormat: percent, grid: true, insetTop: 12, insetBottom: 24 },
    marks: [
      Plot.ruleX(points, { ...whisker, x: at.x, y1: (point) => point.success.low, y2: (point) => point.success.high }),
      Plot.ruleY(points, { ...whisker, y: at.y, x1: (point) => point.seconds.low, x2: (point) => point.seconds.high }),
      Plot.dot(points, { ...at, r: 6, fill: "colour", fillOpacity: 0.8, stroke: "white", title: "name" }),
      labels,
    ],
  });
}

export function timeChart(arms: readonly ArmSummary[]): Markup {
  const slices = arms.flatMap((arm) => {
    const known = ACTIVITIES.map((activity) => ({ ...activity, seconds: (meanOf(arm, activity.metric) ?? 0) / 1000 }));
    const rest = known.reduce((left, { seconds }) => left - seconds, arm.seconds.value);
    return [...known, { ...REST, seconds: Math.max(0, rest) }].map((slice) => ({ ...slice, arm: arm.name }));
  });
  const chart = draw({
    height: 56 + 32 * arms.length,
    marginLeft: labelWidth(arms),
    marginRight: 72,
    x: SECONDS_AXIS,
    y: { label: null, type: "band", domain: arms.map(({ name }) => name), tickSize: 0 },
    marks: [
      Plot.barX(slices, {
        x: "seconds",
        y: "arm",
        fill: "colour",
        title: ({ name, seconds }) => `${name}: ${cellDuration(seconds * 1000)}`,
      }),
      Plot.text(arms, {
        x: ({ seconds }) => seconds.value,
        y: "name",
        text: ({ seconds }) => cellDuration(seconds.value * 1000),
        textAnchor: "start",
        dx: 6,
      }),
    ],
  });
  return html`${legend([...ACTIVITIES, REST])}${chart}`;
}

function draw(options: Plot.PlotOptions): Markup {
  const { document } = parseHTML("<html></html>");
  const style = { fontSize: "13px", fontFamily: "inherit" };
  const chart = Plot.plot({ document, width: WIDTH, marginBottom: 46, style, ...options });
  // Without the DOM's types, React's declare an HTMLElement that has no members.
  return new Markup((chart as unknown as { readonly outerHTML: string }).outerHTML);
}

function legend(entries: readonly { name: string; colour: string }[]): Markup {
  const keys = entries.map(({ name, colour }) => html`<span><i style="background:${colour}"></i>${name}</span>`);
  return html`<p class="legend">${keys}</p>`;
}

function armColour(index: number): string {
  return ARM_COLOURS[index % ARM_COLOURS.length] as string;
}

function labelWidth(arms: readonly ArmSummary[]): number {
  return 20 + LABEL_CHAR_WIDTH * Math.max(...arms.map(({ name }) => name.length));
}
