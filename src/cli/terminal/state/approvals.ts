import type { ConfigSources } from "../../../config/load.js";
import { saveRule } from "../../../config/save-rule.js";
import { messageOf } from "../../../core/errors.js";
import { type Rule, ruleOnCommand } from "../../../tools/permission-rules.js";
import { type Approval, type ApprovalRequest, alwaysKey } from "../../../tools/permissions.js";
import type { DiffLine } from "../../output/numbered-diff.js";
import { oneLine } from "../../output/terminal-text.js";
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
  readonly #always = new Set<string>();
  readonly #prefixes = new Map<string, Rule[]>();

  constructor(
    private readonly screen: Screen,
    private readonly keyboard: Keyboard,
    private readonly work: Work,
    private readonly sources: ConfigSources,
  ) {}

  /** Whether an earlier "always" covers the request. */
  async #covers(request: ApprovalRequest, workspace: string): Promise<boolean> {
    if (this.#always.has(ruleOf(request, workspace) ?? "")) return true;
    const rules = request.scope === "command" ? this.#prefixes.get(toolIn(workspace, request)) : undefined;
    return rules !== undefined && (await ruleOnCommand(request.subject, rules))?.type === "allow";
  }

  async ask(request: ApprovalRequest, change: readonly DiffLine[], workspace: string): Promise<Approval> {
    if (await this.#covers(request, workspace)) return { allow: true };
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
    if (question.refusing) this.#refuse(question, answer);
    else if (/^y(es)?$/i.test(answer)) this.#decide(question, { allow: true }, "allowed once");
    else if (/^a(lways)?$/i.test(answer)) this.#allowAlways(question);
    else if (/^s(ave)?$/i.test(answer) && question.request.prefix) this.#save(question, question.request.prefix);
    else if (answer) this.#refuse(question, /^no?$/i.test(answer) ? "" : answer);
  }

  #refuse(question: Question, reason: string): void {
    if (reason) this.#decide(question, { allow: false, reason }, "refused, with your reason");
    else this.#decide(question, { allow: false }, "refused");
  }

  #allowAlways(question: Question, outcome: string = "allowed until curb ends"): void {
    const { request, workspace } = question;
    const rule = ruleOf(request, workspace);
    if (rule === undefined) {
      question.answer = draftOf("");
      this.screen.hint = "This can only be allowed once.";
      return;
    }
    this.#always.add(rule);
    const key = toolIn(workspace, request);
    if (request.prefix) this.#prefixes.set(key, [...(this.#prefixes.get(key) ?? []), allowing(request.prefix)]);
    this.#decide(question, { allow: true }, outcome);
  }

  #save(question: Question, prefix: string): void {
    try {
      const path = saveRule(allowing(prefix), question.workspace, this.sources);
      this.#allowAlways(question, `allowed, and saved in ${oneLine(path)}`);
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

function allowing(command: string): Rule {
  return { action: "allow", command };
}

function toolIn(workspace: string, { tool }: ApprovalRequest): string {
  return JSON.stringify([workspace, tool]);
}

function ruleOf(request: ApprovalRequest, workspace: string): string | undefined {
  const key = alwaysKey(request);
  return key && JSON.stringify([workspace, key]);
}
