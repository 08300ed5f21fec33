import type { ConfigSources } from "../../../config/load.js";
import { saveRule } from "../../../config/save-rule.js";
import { messageOf } from "../../../core/errors.js";
import type { Rule } from "../../../tools/permission-rules.js";
import type { Approval, ApprovalRequest } from "../../../tools/permissions.js";
import { ruleForGrant, StandingGrants } from "../../../tools/standing-grants.js";
import type { DiffLine } from "../../output/numbered-diff.js";
import { printableLine } from "../../output/terminal-text.js";
import { type Draft, draftOf, edit } from "../input/draft.js";
import type { Key, Keyboard } from "../input/keyboard.js";
import { requestBlock } from "../text/calls.js";
import { dim } from "../text/rows.js";
import type { Screen } from "./screen.js";
import type { Work } from "./work.js";

/** A question waits for such a pause in typing, so that no key meant for a message answers it. */
const PAUSE_MS = 700;
/** A `y` or an `n` that another key follows within this time begins a word. Longer while a message is half written. */
const ALONE_MS = { idle: 350, writing: 1000 };

export interface Question {
  readonly request: ApprovalRequest;
  /** How many lines it printed, which may be more than the screen shows. */
  readonly lines: number;
  readonly workspace: string;
  readonly settle: (approval: Approval) => void;
  answer: Draft;
  /** After `n`: all that is typed is the reason. */
  refusing?: boolean;
}

/** Asks the user, and remembers each "always" until the process ends. */
export class Approvals {
  question?: Question;
  #alone?: NodeJS.Timeout;
  readonly #grants = new Map<string, StandingGrants>();

  constructor(
    private readonly screen: Screen,
    private readonly keyboard: Keyboard,
    private readonly work: Work,
    private readonly sources: ConfigSources,
  ) {}

  async ask(request: ApprovalRequest, change: readonly DiffLine[], workspace: string): Promise<Approval> {
    if (await this.#grants.get(workspace)?.covers(request)) return { allow: true };
    const signal = this.work.current?.stop.signal ?? AbortSignal.abort();
    await this.keyboard.quiet(PAUSE_MS, signal);
    const block = requestBlock(request, change);
    let withdraw = (): void => {};
    try {
      return await new Promise<Approval>((settle) => {
        withdraw = () => settle({ allow: false });
        signal.addEventListener("abort", withdraw);
        this.question = { request, lines: block.rows.length, workspace, settle, answer: draftOf("") };
        this.screen.print(block);
        this.screen.drawNow();
        this.work.callForAnswer();
      });
    } finally {
      clearTimeout(this.#alone);
      signal.removeEventListener("abort", withdraw);
      this.question = undefined;
    }
  }

  /** `y` and `n` need no Enter. Anything but the choices is a refusal with a reason for the model. */
  press(key: Key, writingMessage: boolean): void {
    const { question } = this;
    if (!question) return;
    clearTimeout(this.#alone);
    const isFirst = question.answer.text === "" && !question.refusing;
    if (key.name === "return") this.#submit(question);
    else question.answer = edit(question.answer, key);
    if (!isFirst || (key.name !== "y" && key.name !== "n")) return;
    const { answer } = question;
    const take = (): void => {
      if (this.question !== question || question.answer !== answer) return;
      if (key.name === "y") this.#submit(question);
      else Object.assign(question, { refusing: true, answer: draftOf("") });
      this.screen.redraw();
    };
    // After a busy moment, timers run before the keys that came meanwhile.
    this.#alone = setTimeout(() => setImmediate(take), writingMessage ? ALONE_MS.writing : ALONE_MS.idle);
  }

  #submit(question: Question): void {
    const answer = question.answer.text.trim();
    const rule = ruleForGrant(question.request);
    if (question.refusing) this.#refuse(question, answer);
    else if (/^y(es)?$/i.test(answer)) this.#decide(question, { allow: true }, "allowed once");
    else if (/^a(lways)?$/i.test(answer)) this.#allowAlways(question);
    else if (/^s(ave)?$/i.test(answer) && rule) this.#save(question, rule);
    else if (answer) this.#refuse(question, /^no?$/i.test(answer) ? "" : answer);
  }

  #refuse(question: Question, reason: string): void {
    if (reason) this.#decide(question, { allow: false, reason }, "refused, with your reason");
    else this.#decide(question, { allow: false }, "refused");
  }

  #allowAlways(question: Question, outcome: string = "allowed until curb ends"): void {
    const { request, workspace } = question;
    if (!request.scope) {
      question.answer = draftOf("");
      this.screen.hint = "This can only be allowed once.";
      return;
    }
    const grants = this.#grants.get(workspace) ?? new StandingGrants();
    grants.add(request);
    this.#grants.set(workspace, grants);
    this.#decide(question, { allow: true }, outcome);
  }

  #save(question: Question, rule: Rule): void {
    try {
      const path = saveRule(rule, question.workspace, this.sources);
      this.#allowAlways(question, `allowed, and saved in ${printableLine(path)}`);
    } catch (error) {
      question.answer = draftOf("");
      this.screen.fail(`Not saved: ${messageOf(error)}`);
    }
  }

  #decide(question: Question, approval: Approval, outcome: string): void {
    this.question = undefined;
    this.screen.print({ rows: [{ lead: dim("└ "), text: dim(outcome) }] });
    question.settle(approval);
  }
}
