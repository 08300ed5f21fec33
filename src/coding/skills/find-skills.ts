import { readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/errors.js";
import { compareText } from "../../core/text.js";
import { isInside, isMissing } from "../../workspace/files/paths.js";
import { readSkillText } from "./read-text.js";
import { parseSkill, type Skill } from "./skill-file.js";

const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];

export interface SkillPlaces {
  /** With links resolved. */
  readonly workspace: string;
  readonly home?: string;
}

/** The workspace's skills, then the home folder's. The first of a name wins, and a broken one costs only itself. */
export async function findSkills({ workspace, home }: SkillPlaces, warn: (message: string) => void): Promise<Skill[]> {
  const own = home ? await skillFolders(home, warn) : [];
  const skills = new Map<string, Skill>();
  const seen = new Set<string>();
  for (const folder of [...(workspace === home ? [] : await skillFolders(workspace, warn)), ...own]) {
    const path = join(folder, "SKILL.md");
    try {
      const [real, target] = await Promise.all([realpath(folder), realpath(path)]);
      // Installers link one copy into every agent's folder.
      if (seen.has(target)) continue;
      if (!own.includes(folder) && ![real, target].every((place) => isInside(workspace, place)))
        throw new Error("it leads out of the workspace");
      seen.add(target);
      const skill = await parseSkill(await readSkillText(target), real, (fault) => warn(`${path}: ${fault}.`));
      const first = skills.get(skill.name);
      if (first) throw new Error(`${first.folder} has the same name`);
      skills.set(skill.name, skill);
    } catch (error) {
      if (!isMissing(error)) warn(`The skill ${path} is left out: ${messageOf(error)}.`);
    }
  }
  return [...skills.values()];
}

async function skillFolders(root: string, warn: (message: string) => void): Promise<string[]> {
  const folders: string[] = [];
  for (const parent of SKILL_FOLDERS.map((name) => join(root, name))) {
    const names = await readdir(parent).catch((error: unknown) => {
      if (!isMissing(error)) warn(`The skills in ${parent} are left out: ${messageOf(error)}.`);
      return [];
    });
    folders.push(...names.sort(compareText).map((name) => join(parent, name)));
  }
  return folders;
}
