import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import fastGlob from "fast-glob";
import { marked, type Tokens } from "marked";
import type { CurbEvent } from "../../core/events.js";
import { fenced, localDate } from "../../core/text.js";
import type { Preamble } from "../../core/transcript.js";
import { type Model, stepBudget } from "../../models/model.js";
import { applyCode } from "./apply-code.js";
import { warmUp } from "./fair-cache.js";
import type { Ended, Order, Reporter } from "./protocol.js";
import { timedTurn } from "./timed-turn.js";

const REQUEST = "If code has to change, reply with the corrected code in one code block.";

/** The model with no harness: one request that shows the files, and the code in its answer pasted in. */
export async function runBareCell(order: Order, model: Model, report: Reporter): Promise<Ended> {
  const preamble = { system: "", tools: [], date: localDate(new Date()) };
  try {
    await warmUp(model, preamble, order.config.thinking);
    report({ type: "started", backend: model.info.backend });
    return await timedTurn((signal) => ask(order, model, preamble, signal), order.timeoutMs, report);
  } finally {
    await model.dispose();
  }
}

async function* ask(order: Order, model: Model, preamble: Preamble, signal: AbortSignal): AsyncGenerator<CurbEvent> {
  const { cwd, thinking } = order.config;
  const paths = (await fastGlob("**", { cwd, followSymbolicLinks: false })).sort();
  const files = new Map<string, string>();
  for (const path of paths) files.set(path, await readFile(join(cwd, path), "utf8"));
  const shown = Array.from(files, ([path, content]) => `${path}:\n${fenced(content)}`);
  const entries = [{ role: "user", text: [...shown, order.prompt, REQUEST].join("\n\n") } as const];

  const steps = model.step({
    step: 1,
    transcript: { preamble, entries },
    action: { tools: [], prose: true },
    thinking: stepBudget(model.info, thinking, entries),
    signal,
  });
  // From the deltas, since an answer that ends in repetition may have begun with good code.
  let text = "";
  let next = await steps.next();
  for (; !next.done; next = await steps.next()) {
    if (next.value.type === "action_delta") text += next.value.text;
    yield next.value;
  }
  yield { type: "llm_completion", step: 1, ...next.value.usage };

  const sources = new Map([...files].filter(([path]) => order.sources?.includes(path) ?? true));
  for (const [path, content] of await applyCode(codeBlocks(text), sources)) await writeFile(join(cwd, path), content);
  yield { type: "reply", step: 1, text: text.trim() };
  yield { type: "turn_finished", reason: "reply", steps: 1 };
}

function codeBlocks(markdown: string): string[] {
  const blocks: Tokens.Code[] = [];
  marked.walkTokens(
    marked.lexer(markdown),
    (token) => void (token.type === "code" && blocks.push(token as Tokens.Code)),
  );
  return blocks.filter(({ codeBlockStyle }) => codeBlockStyle !== "indented").map(({ text }) => text);
}
