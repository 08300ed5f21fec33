import { scriptEngine } from "../support/script-engine.js";
import { callText, scriptedAgent } from "../support/scripted.js";

export const CHECK = "sh test.sh";
export const bug = (operator) => `// The sum.\nfunction add(a, b) {\n  return a ${operator} b;\n}\n`;
export const FILES = { "calc.js": bug("-"), "test.sh": 'echo ran >> "$0.log"; grep -q "a + b" calc.js' };

export const block = (operator) => `\`\`\`javascript\nfunction add(a, b) {\n  return a ${operator} b;\n}\n\`\`\``;
export const edit = (from, to) => callText("edit", { path: "calc.js", old: `a ${from} b`, new: `a ${to} b` });

export async function coding(scaffold, scripts, settings = {}) {
  const engine = scriptEngine();
  const started = await scriptedAgent(engine, scripts, {
    files: FILES,
    scaffold,
    actionRule: "always-free",
    // Its question would come before each script's code.
    without: ["rename"],
    ...settings,
  });
  return {
    ...started,
    prompt: (index) => engine.spell(started.requests.at(index).prompt),
    checkRuns: () => started.read("test.sh.log").split("\n").length - 1,
  };
}
