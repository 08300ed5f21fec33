import type { ConfigSources } from "../../../config/load.js";
import { saveRule } from "../../../config/save-rule.js";
import { messageOf } from "../../../core/errors.js";
import { type Rule, ruleOnCommand } from "../../../tools/permission-rules.js";
import type { Approval, ApprovalRequest } from "../../../tools/permissions.js";
import { oneLine } from "../../output/terminal-text.js";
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
  readonly workspace: string;
  readonly settle: (approval: Approval) => void;
  answer: Draft;
}

/** Asks the user, and remembers each "always" until the process ends. */
export class Approvals {
  question?: Question;
  readonly #always = new Set<string>();
  readonly #prefixes = new Map<string, Rule[]>();

  constructor(
    private readonly screen: Screen,
    private readonly keyboard: Keyboard,
    private readonly sources: ConfigSources,
  ) {}

  /** Whether an earlier "always" covers the request. */
  async covers(request: ApprovalRequest, workspace: string): Promise<boolean> {
    if (this.#always.has(ruleOf(request, workspace) ?? "")) return true;
    const rules = request.scope === "command" ? this.#prefixes.get(toolIn(workspace, request)) : undefined;
    return rules !== undefined && (await ruleOnCommand(request.subject, rules))?.type === "allow";
  }

  async ask(request: ApprovalRequest, workspace: string, signal: AbortSignal): Promise<Approval> {
    await this.keyboard.quiet(PAUSE_MS, signal);
    const block = requestBlock(request);
    let withdraw = (): void => {};
    try {
      return await new Promise<Approval>((settle) => {
        withdraw = () => settle({ allow: false });
        signal.addEventListener("abort", withdraw);
        this.question = { request, lines: block.rows.length, workspace, settle, answer: draftOf("") };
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
    else if (/^s(ave)?$/i.test(answer) && question.request.prefix) this.#save(question, question.request.prefix);
    else if (/^no?$/i.test(answer)) this.#decide(question, { allow: false }, "refused");
    else if (answer) this.#decide(question, { allow: false, reason: answer }, "refused, with your reason");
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

function ruleOf({ tool, subject, scope }: ApprovalRequest, workspace: string): string | undefined {
  return scope && JSON.stringify([workspace, tool, scope === "command" ? subject : null]);
}
