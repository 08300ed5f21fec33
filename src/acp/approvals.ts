import type { PermissionOption } from "@agentclientprotocol/sdk";
import { fenced, revealControls } from "../core/text.js";
import { newCallId } from "../models/action-events.js";
import type { Approval, ApprovalRequest } from "../tools/permissions.js";
import { describeGrant, StandingGrants } from "../tools/standing-grants.js";
import { titleOf } from "./call-view.js";
import type { Editor } from "./editor.js";
import { asPlainMarkdown, textContent } from "./markdown.js";
import type { ToolCalls } from "./tool-calls.js";

const ONCE: PermissionOption = { optionId: "allow_once", kind: "allow_once", name: "Allow" };
const REFUSE: PermissionOption = { optionId: "reject_once", kind: "reject_once", name: "Refuse" };
const ALWAYS = "allow_always";

/** Asks through the editor, and remembers each "always" for as long as the session is open. */
export class EditorApprovals {
  readonly #grants = new StandingGrants();

  constructor(
    private readonly editor: Editor,
    private readonly calls: ToolCalls,
  ) {}

  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    const { tool, subject, change, reason, scope } = request;
    if (await this.#grants.covers(request)) return { allow: true };

    const known = this.calls.awaiting(tool);
    const call = known ?? { toolCallId: newCallId(), title: titleOf(tool, subject), content: [] };
    // A title is short, and a diff names a path whose links are not resolved. The user must see what really runs.
    const exact = [subject, ...(change && call.content.length === 0 ? [change] : [])].map(revealControls);
    const content = [
      ...call.content,
      textContent([asPlainMarkdown(reason), ...exact.map((text) => fenced(text))].join("\n\n")),
    ];
    const name = `Allow ${describeGrant(request)} for this session`;
    const always: PermissionOption[] = scope ? [{ optionId: ALWAYS, kind: ALWAYS, name }] : [];
    const chosen = await this.editor.ask({ ...call, content }, [ONCE, ...always, REFUSE], signal);

    const forGood = scope !== undefined && chosen === ALWAYS;
    if (forGood) this.#grants.add(request);
    const allow = forGood || chosen === ONCE.optionId;
    const status = allow ? "completed" : "failed";
    if (!known) await this.editor.send({ sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, status });
    return { allow };
  }
}
