import type { Reply } from "../agent/hooks.js";
import { joinQueued } from "../agent/steering.js";
import type { TurnContext } from "../agent/turn-context.js";
import type { CurbEvent } from "../core/events.js";
import { buildOn, keepBest, parentToStartFrom, startNextAttempt, takeBack } from "./parents.js";
import type { CodingParts } from "./parts.js";
import { prepare } from "./prepare.js";
import { proposeChange } from "./propose/change.js";
import { proposeCommand } from "./propose/command.js";
import { proposeDoubts } from "./propose/doubts.js";
import { closingTurn, ordinaryTurn } from "./propose/ordinary-turn.js";
import { keepTrial, type Proposal, type Proposer } from "./propose/proposal.js";
import { proposeRemoval } from "./propose/removal.js";
import { proposeRename } from "./propose/rename.js";
import { proposeDefinition } from "./propose/repair.js";
import type { ProposerName } from "./scaffold.js";
import { type Parent, Task } from "./task.js";
import { isGain, stands, verify } from "./verify/candidate.js";
import { judge } from "./verify/verdict.js";
import { checkPasses, NO_CHANGE_WORKS } from "./wording.js";

const PROPOSERS: Readonly<Record<ProposerName, Proposer>> = {
  command: proposeCommand,
  rename: proposeRename,
  removal: proposeRemoval,
  doubts: proposeDoubts,
  definition: proposeDefinition,
  change: proposeChange,
};

/** The coding agent's strategy: finds a change that makes the check pass, and says truly whether it has. */
export async function* solve(parts: CodingParts, context: TurnContext): AsyncGenerator<CurbEvent> {
  const task = await Task.open(parts, context);
  const end = yield* task.turn.run(task.calls.follow(work(task)));
  await parts.workspace.fallBack();
  yield { ...end, ...task.outcome };
}

async function* work(task: Task): AsyncGenerator<CurbEvent> {
  yield* prepare(task);
  do {
    const reply = yield* search(task);
    const { verdict, remarks } = yield* judge(task);
    task.verdict = verdict;
    yield* task.turn.deliver(reply, remarks);
  } while (task.turn.goesOn);
}

/** Tries candidates until one stands or the attempts end, and leaves the files of the best. */
async function* search(task: Task): AsyncGenerator<CurbEvent, Reply> {
  let parent = await parentToStartFrom(task);
  let proposers = task.startsWithTools(parent) ? [] : proposersOf(task);
  for (;;) {
    const proposal = yield* propose(proposers, task, parent);
    let candidate = yield* verify(task, parent, proposal);
    proposers = proposersOf(task);

    if (stands(task, parent, candidate)) {
      await buildOn(task, candidate);
      return yield* replyTo(task, proposal, candidate.run?.ok);
    }
    // One bug can hide another, so a gain is built on and costs no attempt.
    if (isGain(candidate) && (proposal.patch || task.mayRetry)) {
      parent = await buildOn(task, candidate);
      yield* task.tellFailure(candidate.run);
    } else if (task.mayRetry) {
      parent = yield* startNextAttempt(task, parent, candidate);
    } else {
      let last = proposal;
      if (proposal.patch) {
        await takeBack(task, parent);
        last = yield* closingTurn(task, parent);
        candidate = yield* verify(task, parent, last);
      }
      if (!stands(task, parent, candidate)) await keepBest(task, parent, candidate);
      keepTrial(task);
      return yield* replyTo(task, last, candidate.run?.ok);
    }
  }
}

function proposersOf({ parts }: Task): Proposer[] {
  return parts.scaffold.proposers.map((name) => PROPOSERS[name]);
}

/** From the first proposer that has something to offer. An ordinary turn always has. */
async function* propose(
  proposers: readonly Proposer[],
  task: Task,
  parent: Parent,
): AsyncGenerator<CurbEvent, Proposal> {
  for (const proposer of proposers) {
    yield* joinQueued(task.turn.context.journal);
    const proposal = task.maySample ? yield* proposer(task, parent) : undefined;
    if (proposal) return proposal;
  }
  return yield* ordinaryTurn(task, parent);
}

async function* replyTo(task: Task, proposal: Proposal, passes?: boolean): AsyncGenerator<CurbEvent, Reply> {
  if (proposal.reply) return proposal.reply;
  task.turn.startAfresh();
  const summary = passes !== false || proposal.adds ? proposal.summary : undefined;
  const text = summary ?? (proposal.explanation && (yield* task.requests.ask("reply", proposal.explanation)));
  if (text) return yield* task.turn.say(text);
  const { command } = task.check;
  if (command === undefined) return yield* task.turn.untilReply();
  return yield* task.turn.say(passes ? checkPasses(command) : NO_CHANGE_WORKS);
}
