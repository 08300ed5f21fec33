import { catalogOf } from "../coding/skills/catalog.js";
import { findSkills } from "../coding/skills/find-skills.js";
import { parseInvocation, skillMessage } from "../coding/skills/invocation.js";
import type { Skill } from "../coding/skills/skill-file.js";
import { skillTool } from "../coding/skills/skill-tool.js";
import type { Tool } from "../tools/tool.js";
import type { Secrets } from "../workspace/secrets/filter.js";
import { secretsFor } from "./guards.js";
import type { Start } from "./resume.js";

type Warn = (message: string) => void;

/** As they are on disk now. Their faults are reported once, when an agent opens. */
export function skillsFor({ config, home }: Start, warn: Warn = () => {}): Promise<Skill[]> {
  return findSkills({ workspace: config.cwd, home }, warn);
}

/** With no skill to offer, the prompt says nothing of them. */
export async function skillTools(start: Start, contextSize: number, secrets: Secrets, warn: Warn): Promise<Tool[]> {
  const skills = (await skillsFor(start, warn)).map((skill) => masked(skill, secrets));
  const catalog = catalogOf(skills, contextSize, warn);
  return catalog.listed.length > 0 ? [skillTool(catalog)] : [];
}

/** The message that `/NAME arguments` stands for. Undefined where the text names no skill. */
export async function expandSkill(text: string, start: Start): Promise<string | undefined> {
  const invocation = parseInvocation(text);
  const skill = invocation && (await skillsFor(start)).find(({ name }) => name === invocation.name);
  return skill && skillMessage(masked(skill, secretsFor(start)), invocation.argument, start.config.cwd);
}

function masked(skill: Skill, { mask }: Secrets): Skill {
  return { ...skill, description: mask(skill.description), instructions: mask(skill.instructions) };
}
