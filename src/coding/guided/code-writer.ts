import type { CurbEvent } from "../../core/events.js";
import { newCallId } from "../../models/action-events.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import type { Definition } from "../../workspace/symbols/outline.js";
import { sitesIn } from "../checks/failure.js";
import { type Excerpt, holdsSite } from "../context/excerpts.js";
import { likelyCode } from "../context/first-message.js";
import { wordsIn } from "../context/mentions.js";
import type { SourceFile } from "../context/source-file.js";
import type { Surroundings } from "./aside.js";
import { briefFailure, showCode } from "./brief.js";
import { codeForm, labelOf, type Rewrite, rewriteFrom, type Target } from "./rewrite.js";
import { changeable, coverNamedFiles, suspects } from "./targets.js";

const NONE = "none";
/** How often the model is asked for one piece of code, where it writes a copy or something broken. */
const MAX_SAMPLES = 3;

/** `unable`: the conversation's own tools have to do it. `unusable`: nothing that the model wrote could be applied. */
export type Written = "changed" | "unable" | "unusable";

/** Has the model write code as it was trained to, whole and in a fenced block, and makes an ordinary call of that. */
export class CodeWriter {
  /** Of each target, since its file last changed for good. */
  readonly #samples = new Map<string, number>();
  /** The latest request that led to a change, and the model's answer. */
  #exchange: readonly string[] = [];

  constructor(private readonly around: Surroundings) {}

  /** One try at a failing check. */
  async *fix(task: string, command: string, output: string): AsyncGenerator<CurbEvent, Written> {
    const { place, room } = this.around;
    const sites = sitesIn(output, place.workspace);
    const about = [...sites.map(({ name }) => name), command, task].join("\n");
    const failure = await briefFailure(output, place);
    // A failed assertion points only to the test, but its line names the function.
    const called = wordsIn(failure);
    const picks = (definition: Definition, file: SourceFile): boolean =>
      holdsSite(definition, file, sites) || (called.has(definition.name) && !isTestFile(file.name));
    const find = async (searched: number): Promise<Excerpt[]> =>
      (await likelyCode(about, { ...room, searched }, place, { picks, followsImports: true })).filter(
        ({ file }) => !isTestFile(file.name),
      );
    const pointedTo = await find(0);
    const excerpts =
      pointedTo.length > 0 ? pointedTo : (await find(room.named)).filter(({ file }) => languageOf(file.name));
    const lead = [task, `\`${command}\` fails:\n${failure}`];
    const target = yield* this.#chooseSuspect(suspects(excerpts, sites), [...lead, ...showCode(excerpts)], task);
    if (!target) return "unable";

    const name = target.definition?.name ?? target.name;
    const brevity = target.definition?.docstring ? ", with no docstring and no comments" : "";
    return yield* this.#write(target, task, MAX_SAMPLES, (sample) => {
      // Shown its bug, a model tends to copy it. So every other time, a documented function is written without it.
      const blind = target.definition?.documented && sample % 2 === 0;
      const order = blind
        ? `Write the function ${name}${brevity}.`
        : `${name} has a bug. Write the corrected ${target.definition ? "function" : "file"}${brevity}.`;
      return [...lead, ...showCode(excerpts, blind ? target : undefined), order];
    });
  }

  /** A change that no failing check points to. */
  async *change(task: string): AsyncGenerator<CurbEvent, Written> {
    const { place, room } = this.around;
    const excerpts = await likelyCode(task, room, place);
    const lead = [...showCode(excerpts), `Task: ${task}`];
    let outcome: Written = "unable";
    const done = new Set<string>();
    const targets = await changeable(excerpts, task, place.workspace);
    const chosen = yield* this.#chooseTargets(targets, lead, coverNamedFiles(targets, task));
    // Of several, one may need no change. Asked again, the model would make one up, and no check would catch it.
    const maxSamples = chosen.length > 1 ? 1 : MAX_SAMPLES;
    for (const target of chosen) {
      // Its other functions have moved.
      if (done.has(target.name)) continue;
      const what = target.definition ? `function ${target.definition.name}` : `text of ${target.name}`;
      const written = yield* this.#write(target, task, maxSamples, () => [
        ...lead,
        `Write the whole ${what}, as it must be when the task is done.`,
      ]);
      if (written === "unable") return written;
      if (written === "changed") {
        outcome = written;
        done.add(target.name);
      }
    }
    return outcome;
  }

  /** The model's own words on its change, once the check has passed. */
  async *explain(): AsyncGenerator<CurbEvent, string | undefined> {
    const { asides, system } = this.around;
    const messages = [
      ...this.#exchange,
      "The check passes now. Tell the user what you changed, in one short sentence.",
    ];
    return yield* asides.ask("reply", { system, messages });
  }

  /** The files have moved on, so what was sampled for the old ones no longer counts. */
  forgetSamples(): void {
    this.#samples.clear();
  }

  /** Those that have been tried least come first, so that attempts go round the suspects. */
  async *#chooseSuspect(
    all: readonly Target[],
    lead: readonly string[],
    task: string,
  ): AsyncGenerator<CurbEvent, Target | undefined> {
    const tries = (target: Target): number => this.#samples.get(labelOf(target)) ?? 0;
    const named = all.filter(({ definition }) => definition && wordsIn(task).has(definition.name));
    const pool = named.length > 0 ? named : all;
    const rounds = (target: Target): number => Math.floor(tries(target) / 2);
    const targets = pool.filter((target) => rounds(target) === Math.min(...pool.map(rounds)));
    if (targets.length <= 1) return targets[0];
    const { asides, system } = this.around;
    const options = [...new Set(targets.map(labelOf))];
    const messages = [[...lead, `Where is the bug? Say one of:\n${options.join("\n")}`].join("\n\n")];
    const attempt = 1 + Math.max(...pool.map(tries));
    const aside = { system, messages, attempt, next: lead.join("\n\n") };
    const answer = yield* asides.ask("suspect", aside, { kind: "choice", options });
    return targets.find((target) => labelOf(target) === answer);
  }

  async *#chooseTargets(
    targets: readonly Target[],
    lead: readonly string[],
    isAmongThem: boolean,
  ): AsyncGenerator<CurbEvent, readonly Target[]> {
    if (targets.length <= (isAmongThem ? 1 : 0)) return targets;
    const { asides, system } = this.around;
    const options = [...new Set(targets.map(labelOf))];
    const none = isAmongThem ? undefined : NONE;
    const question = `Which of these must be changed or created for the task? List only those${none ? `, or say ${none}` : ""}.\n${options.join("\n")}`;
    const aside = { system, messages: [[...lead, question].join("\n\n")], next: lead.join("\n\n") };
    const chosen = (yield* asides.ask("targets", aside, { kind: "list", options, none }))?.split("\n") ?? [];
    return targets.filter((target) => chosen.includes(labelOf(target)));
  }

  async *#write(
    target: Target,
    task: string,
    maxSamples: number,
    paragraphs: (sample: number) => readonly string[],
  ): AsyncGenerator<CurbEvent, Written> {
    const { asides, system } = this.around;
    const label = labelOf(target);
    const oldChars = target.file?.text.slice(target.definition?.start, target.definition?.end).length ?? Infinity;
    const how = target.definition ? { tool: "edit", argument: "new" } : { tool: "write", argument: "content" };
    for (let count = 0; count < maxSamples; count++) {
      const sample = (this.#samples.get(label) ?? 0) + 1;
      const message = paragraphs(sample).join("\n\n");
      const id = newCallId();
      const result = yield* asides.write(
        { system, messages: [message], attempt: sample, next: paragraphs(sample + 1).join("\n\n") },
        codeForm(target),
        { id, ...how },
        oldChars,
      );
      const rewrite = result && (await rewriteFrom(result.entry.prose, target, wordsIn(task)));
      this.#samples.set(label, sample);
      if (!rewrite) continue;
      this.#exchange = [message, result.entry.prose];
      return yield* this.#apply(rewrite, target, id);
    }
    return "unusable";
  }

  async *#apply({ call }: Rewrite, { file, definition }: Target, id: string): AsyncGenerator<CurbEvent, Written> {
    const { turn } = this.around;
    if (turn.forced === "max_steps") return "unable";
    if (file && !definition) turn.context.toolbox.noteShown(file.target, file.bytes);
    yield { type: "call_delta", step: turn.nextStep, id, tool: call.name, phase: "finished", text: "" };
    const result = yield* turn.perform({ ...call, id });
    return result.ok ? "changed" : "unable";
  }
}
