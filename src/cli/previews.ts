import type { HookedCall, Hooks } from "../agent/hooks.js";
import { splitAtBreaks } from "../core/text.js";
import { previewEdit } from "../tools/edit.js";
import type { ApprovalRequest } from "../tools/permissions.js";
import { previewWrite } from "../tools/write.js";
import { resolvePath } from "../workspace/files/paths.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";
import { isSecret } from "../workspace/secrets.js";
import { type DiffLine, numberedDiff } from "./output/numbered-diff.js";

interface Preview {
  readonly id: string;
  readonly tool: string;
  readonly target: string;
  readonly lines: readonly DiffLine[];
  shown?: boolean;
}

/** Works out what a `write` or an `edit` will do to its file, before it is approved or run. */
export class Previews {
  readonly hooks: Hooks = {
    beforeCall: async (call) => {
      if (call.name !== "edit" && call.name !== "write") return;
      // The tool itself says what is wrong with such a call.
      this.#latest = await preview(call, this.workspace, this.mask).catch(() => undefined);
      if (this.#latest) this.#byCall.set(call.id, this.#latest);
    },
  };
  readonly #byCall = new Map<string, Preview>();
  /** Changes run one at a time, so a question is about this one. */
  #latest?: Preview;

  constructor(
    private readonly workspace: string,
    private readonly mask: (text: string) => string,
  ) {}

  /** Without a preview, the lines that the request itself holds. */
  forRequest({ tool, subject, change = "" }: ApprovalRequest): readonly DiffLine[] {
    const latest = this.#latest;
    if (latest?.tool !== tool || latest.target !== subject || latest.lines.length === 0)
      return splitAtBreaks(change).map((text) => ({ number: "", text }));
    latest.shown = true;
    return latest.lines;
  }

  /** For a call that has ended. Empty where a question has shown its change already. */
  take(id: string): readonly DiffLine[] {
    const taken = this.#byCall.get(id);
    this.#byCall.delete(id);
    return taken && !taken.shown ? taken.lines : [];
  }
}

async function preview(
  { id, name: tool, args }: HookedCall,
  workspace: string,
  mask: (text: string) => string,
): Promise<Preview | undefined> {
  const path = String(args.path);
  const target = await resolvePath(workspace, path);
  const stats = await statIfPresent(target);
  // The lines around a change would put secrets on the screen.
  if (stats && [path, target].some(isSecret)) return undefined;
  // The call was written for the text as the model saw it.
  const before = Buffer.from(stats ? mask(decodeText(await loadForChange(target, path, stats))) : "");
  const after =
    tool === "edit"
      ? previewEdit(before, args as Parameters<typeof previewEdit>[1])
      : previewWrite(before, args as Parameters<typeof previewWrite>[1]);
  return { id, tool, target, lines: numberedDiff(decodeText(before), decodeText(after)) };
}
