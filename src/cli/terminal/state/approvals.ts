import type { Approval, ApprovalRequest } from "../../../tools/permissions.js";
import { type Draft, draftOf, edit } from "../input/draft.js";
import type { Key, Keyboard } from "../input/keyboard.js";
import { requestBlock } from "../text/calls.js";
import { dim } from "../text/rows.js";
import type { Screen } from "./screen.js";

/** A question waits for such a pause in typing, so that no key meant for a message answers it. */
const PAUSE_MS = 700;

export interface Question {
  readonly request: ApprovalRequest;
  /** How many lines it printed, which may be more than the screen shows. */
  readonly lines: number;
  /** The key of the rule that "always" would add. */
  readonly rule?: string;
  readonly settle: (approval: Approval) => void;
  answer: Draft;
}

/** Asks the user, and remembers each "always" until the process ends. */
export class Approvals {
  question?: Question;
  readonly #always = new Set<string>();

  constructor(
    private readonly screen: Screen,
    private readonly keyboard: Keyboard,
  ) {}

  /** Whether an earlier "always" covers the request. */
  covers(request: ApprovalRequest, workspace: string): boolean {
    return this.#always.has(ruleOf(request, workspace) ?? "");
  }

  async ask(request: ApprovalRequest, workspace: string, signal: AbortSignal): Promise<Approval> {
    await this.keyboard.quiet(PAUSE_MS, signal);
    const block = requestBlock(request);
    let withdraw = (): void => {};
    try {
      return await new Promise<Approval>((settle) => {
        withdraw = () => settle({ allow: false });
        signal.addEventListener("abort", withdraw);
        const rule = ruleOf(request, workspace);
        this.question = { request, lines: block.rows.length, rule, settle, answer: draftOf("") };
        this.screen.print(block);
        this.screen.drawNow();
      });
    } finally {
      signal.removeEventListener("abort", withdraw);
      this.question = undefined;
    }
  }

  /** An answer counts only with Enter. Anything but the choices is a refusal with a reason for the model. */
  press(key: Key): void {
    const { question } = this;
    if (!question) return;
    const answer = question.answer.text.trim();
    if (key.name !== "return") question.answer = edit(question.answer, key);
    else if (/^y(es)?$/i.test(answer)) this.#decide(question, { allow: true }, "allowed once");
    else if (/^a(lways)?$/i.test(answer)) this.#allowAlways(question);
    else if (/^no?$/i.test(answer)) this.#decide(question, { allow: false }, "refused");
    else if (answer) this.#decide(question, { allow: false, reason: answer }, "refused, with your reason");
  }

  #allowAlways(question: Question): void {
    if (question.rule === undefined) {
      question.answer = draftOf("");
      this.screen.hint = "This path can only be allowed once.";
      return;
    }
    this.#always.add(question.rule);
    this.#decide(question, { allow: true }, "allowed until curb ends");
  }

  #decide(question: Question, approval: Approval, outcome: string): void {
    this.question = undefined;
    this.screen.print({ rows: [{ lead: dim("└ "), text: dim(outcome) }] });
    question.settle(approval);
  }
}

function ruleOf({ tool, subject, scope }: ApprovalRequest, workspace: string): string | undefined {
  return scope && JSON.stringify([workspace, tool, scope === "command" ? subject : null]);
}
