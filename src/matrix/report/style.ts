import { Markup } from "./markup.js";

export const STYLE = new Markup(`
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2129; background: #fff; margin: 0; }
main, .transcript > div { max-width: 920px; margin: 0 auto; padding: 16px 20px 48px; }
h1 { font-size: 26px; margin: 12px 0 0; }
h2 { font-size: 19px; margin: 32px 0 4px; }
h3 { font-size: 14px; margin: 14px 0 2px; }
small, .note { color: #5b6270; font-weight: normal; }
.note { margin: 0 0 10px; font-size: 14px; }
.advice { padding: 12px 16px; border-left: 4px solid #d9a000; background: #fff8e1; }
.advice.clear { border-color: #1a8a5a; background: #e8f6ee; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 8px; border-bottom: 1px solid #e3e5e9; text-align: left; vertical-align: top; }
.figures :is(th, td):not(:first-child) { text-align: right; white-space: nowrap; }
.figures { margin: 12px 0 6px; }
.grid :is(th, td) { padding: 4px 2px; font-size: 13px; vertical-align: middle; }
:is(.grid, .setup) th:first-child { padding-right: 8px; white-space: nowrap; }
.setup td { overflow-wrap: anywhere; }
.legend { margin: 4px 0; font-size: 13px; }
.legend span { display: inline-block; margin-right: 16px; }
.legend i { display: inline-block; width: 11px; height: 11px; margin-right: 5px; border-radius: 2px; }
.chip { display: inline-block; min-width: 66px; margin: 1px 3px 1px 0; padding: 1px 5px; border-radius: 4px;
  font-size: 12px; font-weight: normal; white-space: nowrap; text-align: center; text-decoration: none;
  vertical-align: middle; color: #5b6270; background: #f1f2f4; }
a.chip:hover { outline: 1px solid currentColor; }
.chip.solved { color: #0d5c38; background: #cdeedb; }
.chip.unsolved { color: #8f1d30; background: #fbdde1; }
.chip.timeout, .chip.crash, .chip.failed { color: #6d4a00; background: #fbe9bb; }
.transcript { display: none; position: fixed; inset: 0; overflow-y: auto; outline: none; background: #fff; }
.transcript:target { display: block; }
body:has(.transcript:target) { overflow: hidden; }
.close { position: sticky; top: 16px; float: right; padding: 4px 12px; border: 1px solid; border-radius: 4px;
  background: #fff; text-decoration: none; }
pre { margin: 0; padding: 8px 12px; border-left: 3px solid #c4c7cc; background: #f6f7f9; font-size: 13px;
  white-space: pre-wrap; overflow-wrap: anywhere; }
pre.thought { border-color: #efb118; color: #5b6270; }
pre.action, pre.reply { border-color: #4269d0; }
pre.result { border-color: #3ca951; }
pre.failure { border-color: #c2334d; }
`);
