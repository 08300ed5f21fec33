import type { ToolCall as ShownCall, ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { HookedCall } from "../agent/hooks.js";
import type {
  CallDeltaEvent,
  CheckFinishedEvent,
  CurbEvent,
  ToolOutputEvent,
  ToolResultEvent,
} from "../core/events.js";
import { fenced, tailOf } from "../core/text.js";
import { newCallId } from "../models/action-events.js";
import { plainText } from "../tools/output/plain-text.js";
import { changesFile, proposedDiff, shownFileOf, titleOf, viewOf } from "./call-view.js";
import type { Editor } from "./editor.js";
import { textContent } from "./markdown.js";
import { workspaceText } from "./workspace-file.js";

/** A longer call takes a local model many seconds, so it is shown while it is still being written. */
const SHOWN_EARLY_FROM_CHARS = 400;
const MAX_DIFFED_BYTES = 1024 * 1024;
/** Each update replaces a call's whole content, so running output is sent as a short tail, a few times a second. */
const OUTPUT = { chars: 8000, milliseconds: 200 };

interface OpenCall {
  readonly id: string;
  readonly name: string;
  args: Record<string, unknown>;
  stage: "writing" | "proposed" | "running";
  /** The subagent that is writing it. */
  writer?: string;
  writtenChars: number;
  shown: boolean;
  /** The text of the file that it changes. */
  before?: string;
  output: string;
  outputTimer?: NodeJS.Timeout;
}

/** Keeps the editor's view of a turn's calls up to date, a subagent's too. */
export class ToolCalls {
  readonly #open = new Map<string, OpenCall>();

  constructor(
    private readonly editor: Editor,
    private readonly workspace: string,
    private readonly mask: (text: string) => string,
  ) {}

  /** Shows a whole and valid call, before it is approved. */
  async propose({ id, name, args }: HookedCall): Promise<void> {
    const call = Object.assign(this.#find(id, name), { args, stage: "proposed" });
    call.before = await this.#textOf(call);
    await this.#update(call, { rawInput: args, content: proposedDiff(call, this.workspace, call.before) });
  }

  /** The call of this tool that waits for approval, unless several subagents have one. */
  awaiting(tool: string): (ToolCallUpdate & { content: ToolCallContent[] }) | undefined {
    const [call, other] = [...this.#open.values()].filter(({ name, stage }) => name === tool && stage === "proposed");
    if (!call || other) return undefined;
    const content = proposedDiff(call, this.workspace, call.before);
    return { toolCallId: call.id, ...viewOf(call, this.workspace), rawInput: call.args, content };
  }

  async observe(event: CurbEvent, subagent?: string): Promise<void> {
    switch (event.type) {
      case "subagent_event":
        return this.observe(event.event, event.id);
      case "step_started":
        return this.abandon((call) => call.stage === "writing" && call.writer === subagent);
      case "call_delta":
        return this.#grow(event, subagent);
      case "tool_call": {
        const call = Object.assign(this.#find(event.id, event.tool), { args: event.args, stage: "running" });
        return this.#update(call, { status: "in_progress" });
      }
      case "tool_output":
        return this.#print(event);
      case "tool_result":
        return this.#finish(event);
      case "check_finished":
        return this.#showCheck(event);
    }
  }

  /** Ends calls that will get no result, such as one that was cut off. */
  async abandon(which: (call: OpenCall) => boolean = () => true): Promise<void> {
    for (const call of [...this.#open.values()].filter(which)) {
      this.#forget(call);
      if (call.shown) await this.#update(call, { status: "failed" });
    }
  }

  async #grow({ id, tool, argument, text }: CallDeltaEvent, writer: string | undefined): Promise<void> {
    const call = this.#find(id, tool);
    if (call.stage !== "writing" || call.shown) return;
    call.writer = writer;
    if (argument !== undefined) call.args = { ...call.args, [argument]: `${call.args[argument] ?? ""}${text}` };
    call.writtenChars += text.length;
    if (call.writtenChars >= SHOWN_EARLY_FROM_CHARS) await this.#update(call, {});
  }

  #print({ id, text }: ToolOutputEvent): void {
    const call = this.#open.get(id);
    if (!call) return;
    const output = call.output + text;
    call.output = output.length > OUTPUT.chars ? tailOf(output, OUTPUT.chars) : output;
    call.outputTimer ??= setTimeout(() => {
      call.outputTimer = undefined;
      void this.#update(call, { content: [textContent(fenced(plainText(call.output)))] });
    }, OUTPUT.milliseconds);
  }

  async #finish({ id, tool, ok, output }: ToolResultEvent): Promise<void> {
    const call = this.#find(id, tool);
    this.#forget(call);
    const content = [...(ok ? await this.#madeDiff(call) : []), textContent(fenced(output))];
    await this.#update(call, { status: ok ? "completed" : "failed", content, rawOutput: output });
  }

  /** An edit may land otherwise than it was written, as when its indentation is mended. */
  async #madeDiff(call: OpenCall): Promise<ToolCallContent[]> {
    const [path, newText] = [shownFileOf(call, this.workspace), await this.#textOf(call)];
    const isKnown = path && newText !== undefined && call.before !== undefined;
    return isKnown
      ? [{ type: "diff", path, oldText: call.before, newText }]
      : proposedDiff(call, this.workspace, call.before);
  }

  #showCheck({ command, ok, output }: CheckFinishedEvent): Promise<void> {
    return this.editor.send({
      sessionUpdate: "tool_call",
      toolCallId: newCallId(),
      title: titleOf("check", command),
      kind: "execute",
      status: ok ? "completed" : "failed",
      content: [textContent(fenced(output))],
    });
  }

  async #textOf(call: OpenCall): Promise<string | undefined> {
    const path = changesFile(call) ? shownFileOf(call, this.workspace) : undefined;
    const text = path && (await workspaceText(path, this.workspace, MAX_DIFFED_BYTES));
    return text && this.mask(text);
  }

  #find(id: string, name: string): OpenCall {
    const call = this.#open.get(id) ?? {
      id,
      name,
      args: {},
      stage: "writing",
      writtenChars: 0,
      shown: false,
      output: "",
    };
    this.#open.set(id, call);
    return call;
  }

  #forget(call: OpenCall): void {
    clearTimeout(call.outputTimer);
    this.#open.delete(call.id);
  }

  #update(call: OpenCall, fields: Pick<ShownCall, "status" | "content" | "rawInput" | "rawOutput">): Promise<void> {
    const update = { toolCallId: call.id, ...viewOf(call, this.workspace), ...fields };
    if (call.shown) return this.editor.send({ sessionUpdate: "tool_call_update", ...update });
    call.shown = true;
    return this.editor.send({ sessionUpdate: "tool_call", status: "pending", ...update });
  }
}
