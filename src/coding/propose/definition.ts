import { joinQueued } from "../../agent/steering.js";
import type { CurbEvent } from "../../core/events.js";
import { isTestFile } from "../../workspace/files/tested-code.js";
import { languageOf } from "../../workspace/symbols/languages.js";
import type { Definition } from "../../workspace/symbols/outline.js";
import { type Excerpt, holdsSite } from "../context/excerpts.js";
import { likelyCode } from "../context/first-message.js";
import { wordsIn } from "../context/mentions.js";
import type { SourceFile } from "../context/source-file.js";
import type { Parent, Task } from "../task.js";
import { sitesIn } from "../verify/sites.js";
import { scriptsRunBy } from "../verify/tests.js";
import { briefFailure, showCode } from "./brief.js";
import { beginTrial, endTrial, type Proposal } from "./proposal.js";
import { labelOf, type Target } from "./rewrite.js";
import { asksForNewCode, suspects } from "./targets.js";
import { samplesOf, writeCode } from "./write-code.js";

/** Those that the task names have this many more rounds before the others get their first. */
const NAMED_LEAD = 1.5;

/** For a failing check: has the model write one suspect again, whole. */
export async function* proposeDefinition(task: Task, parent: Parent): AsyncGenerator<CurbEvent, Proposal | undefined> {
  const { place, parts, check } = task;
  if (task.intent !== "edit" || parent.run?.ok !== false || check.command === undefined) return undefined;
  yield* joinQueued(task.turn.context.journal);
  const failure = await briefFailure(parent.run, place);
  const sites = sitesIn(parent.run, place.workspace);
  const about = [...sites.map(({ name }) => name), check.command, task.text].join("\n");
  // A failed assertion points only to the test, but its line names the function.
  const called = wordsIn(failure);
  const picks = (definition: Definition, file: SourceFile): boolean =>
    holdsSite(definition, file, sites) || (called.has(definition.name) && !isTestFile(file.name));
  const scripts = await scriptsRunBy(check.command, parts);
  const find = async (searched: number): Promise<Excerpt[]> => {
    const code = await likelyCode(about, { ...parts.room, searched }, place, { picks, followsImports: true });
    const sources = code.filter(({ file }) => !isTestFile(file.name));
    const others = sources.filter(({ file }) => !scripts.has(file.name));
    return others.length > 0 ? others : sources;
  };
  const pointedTo = await find(0);
  const excerpts =
    pointedTo.length > 0 ? pointedTo : (await find(parts.room.named)).filter(({ file }) => languageOf(file.name));
  if (await asksForNewCode(task.text, failure, place)) return undefined;
  const lead = [task.text, `\`${check.command}\` fails:\n${failure}`];
  const target = yield* chooseSuspect(task, parent, suspects(excerpts, sites), [...lead, ...showCode(excerpts)]);
  if (!target) return undefined;

  const name = target.definition?.name ?? target.name;
  const brevity = target.definition?.docstring ? ", with no docstring and no comments" : "";
  const written = yield* writeCode(task, parent, target, parts.scaffold.samples, (sample) => {
    const blind = parts.scaffold.hidesBug && target.definition?.documented && sample % 2 === 0;
    const order = blind
      ? `Write the function ${name}${brevity}.`
      : `${name} has a bug. Write the corrected ${target.definition ? "function" : "file"}${brevity}.`;
    return [...lead, ...showCode(excerpts, blind ? target : undefined), order];
  });
  if (!written) return { patch: { target: labelOf(target), calls: [] } };
  await beginTrial(task, parent);
  if (yield* written.apply()) return written;
  endTrial(task);
  return undefined;
}

/** Those that have been tried least come first, so that attempts go round the suspects. */
async function* chooseSuspect(
  task: Task,
  parent: Parent,
  all: readonly Target[],
  lead: readonly string[],
): AsyncGenerator<CurbEvent, Target | undefined> {
  const tries = (target: Target): number => samplesOf(task, parent, target);
  const isNamed = ({ definition }: Target): boolean =>
    definition !== undefined && wordsIn(task.text).has(definition.name);
  const patched = task.log
    .all("candidate")
    .flatMap((each) => (each.parent === parent.mark && each.patch?.target) || []);
  // A patch that was not enough may be half of the fix, so its target waits a round for the other half.
  const rounds = (target: Target): number =>
    Math.floor(tries(target) / 2) + Number(patched.includes(labelOf(target))) - (isNamed(target) ? NAMED_LEAD : 0);
  const least = Math.min(...all.map(rounds));
  const targets = all.filter((target) => rounds(target) === least);
  if (targets.length <= 1) return targets[0];
  const options = [...new Set(targets.map(labelOf))];
  const messages = [[...lead, `Where is the bug? Say one of:\n${options.join("\n")}`].join("\n\n")];
  const request = {
    system: task.writerPrompt,
    messages,
    attempt: 1 + Math.max(...all.map(tries)),
    next: lead.join("\n\n"),
  };
  const answer = yield* task.requests.ask("suspect", request, { kind: "choice", options });
  return targets.find((target) => labelOf(target) === answer);
}
