import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { SKILL_TOOL } from "../../core/calls.js";
import { messageOf, ToolError } from "../../core/errors.js";
import { headOf, REMARK_CHARS } from "../../core/text.js";
import type { Tool, ToolContext } from "../../tools/tool.js";
import { displayPath, isInside, isMissing } from "../../workspace/files/paths.js";
import { isSecret } from "../../workspace/secrets.js";
import type { Catalog } from "./catalog.js";
import { readSkillText } from "./read-text.js";
import type { Skill } from "./skill-file.js";

/** Only reads, and only within a skill's own folder. Its `enum` keeps the grammar to names that exist. */
export function skillTool({ listed, text: catalog }: Catalog): Tool {
  const properties = {
    name: { type: "string", enum: listed.map(({ name }) => name) },
    file: { type: "string" },
    page: { type: "integer" },
  };
  return {
    name: SKILL_TOOL,
    description: `Load a skill's instructions. When the task matches one of these, load it first and follow it:\n${catalog}`,
    schema: { type: "object", properties, required: ["name"] },
    unlisted: ["file", "page"],
    effects: "read",
    async run({ name, file, page = 1 }, context) {
      const skill = listed.find((each) => each.name === name) as Required<Skill>;
      const text = file ? await bundledText(skill, String(file)) : withLocation(skill, context);
      return pageOf(context.secrets.mask(text), Math.max(Number(page), 1), context.maxOutputChars - REMARK_CHARS);
    },
  };
}

function withLocation({ instructions, folder }: Required<Skill>, { workspace }: ToolContext): string {
  const where = `Paths in it are relative to ${displayPath(workspace, folder)}.`;
  return `${instructions}\n\n[${where} To read such a file, call ${SKILL_TOOL} again and add its path as "file".]`;
}

async function bundledText({ folder }: Required<Skill>, file: string): Promise<string> {
  try {
    const target = await realpath(resolve(folder, file));
    if (!isInside(folder, target)) throw new Error("it is outside the skill's folder");
    if (isSecret(file)) throw new Error("it may hold secrets");
    return await readSkillText(target);
  } catch (error) {
    throw new ToolError(
      `${file} can't be shown: ${isMissing(error) ? "the skill has no such file" : messageOf(error)}.`,
    );
  }
}

/** Instructions with their middle cut out would mislead. */
function pageOf(text: string, page: number, chars: number): string {
  const pages: string[] = [];
  for (let at = 0; at < text.length || pages.length === 0; at += (pages.at(-1) as string).length) {
    const head = headOf(text.slice(at), chars);
    pages.push(at + head.length === text.length ? head : head.slice(0, head.lastIndexOf("\n") + 1) || head);
  }
  const shown = pages[page - 1];
  if (shown === undefined) throw new ToolError(`The last page is ${pages.length}.`);
  if (page === pages.length) return shown;
  return `${shown}\n[Page ${page} of ${pages.length}. For more, make the same call with "page": ${page + 1}.]`;
}
