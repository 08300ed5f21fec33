import { existsSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../../core/errors.js";
import { compareText } from "../../core/text.js";
import { SKIPPED_FOLDERS } from "../../workspace/files/find-paths.js";
import { isInside, isMissing } from "../../workspace/files/paths.js";
import { foldersUpTo, repositoryRoot } from "../../workspace/repository.js";
import { readSkillText } from "./read-text.js";
import { parseCommand, parseSkill, type Skill } from "./skill-file.js";

const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];
const COMMAND_FOLDER = ".claude/commands";
const SKILL_FILE = "SKILL.md";
/** People sort their skills and commands into folders, and links among those may go round. */
const MAX_DEPTH = 3;

type Warn = (message: string) => void;

export interface SkillPlaces {
  /** With links resolved. */
  readonly workspace: string;
  readonly home?: string;
}

interface Found {
  readonly path: string;
  /** A command's path from the folder of commands. */
  readonly command?: string;
}

/**
 * The skills and commands from the workspace up to its repository's root, then the home folder's. The first of a name
 * wins, and a broken one costs only itself.
 */
export async function findSkills({ workspace, home }: SkillPlaces, warn: Warn): Promise<Skill[]> {
  const root = (await repositoryRoot(workspace, home)) ?? workspace;
  const skills = new Map<string, { readonly skill: Skill; readonly path: string }>();
  const seen = new Set<string>();
  for (const place of new Set([...foldersUpTo(root, workspace), ...(home ? [home] : [])])) {
    for (const { path, command } of await filesIn(place, warn)) {
      try {
        const [folder, target] = await Promise.all([realpath(dirname(path)), realpath(path)]);
        // Installers link one copy into every agent's folder.
        if (seen.has(target)) continue;
        if (place !== home && ![folder, target].every((each) => isInside(root, each)))
          throw new Error(`it leads out of the ${root === workspace ? "workspace" : "repository"}`);
        seen.add(target);
        const [text, fault] = [await readSkillText(target), (message: string) => warn(`${path}: ${message}.`)];
        const skill = await (command ? parseCommand(text, command, fault) : parseSkill(text, folder, fault));
        const first = skills.get(skill.name);
        if (first) throw new Error(`${first.path} has the same name`);
        skills.set(skill.name, { skill, path });
      } catch (error) {
        if (!isMissing(error)) warn(`The ${command ? "command" : "skill"} ${path} is left out: ${messageOf(error)}.`);
      }
    }
  }
  return Array.from(skills.values(), ({ skill }) => skill);
}

async function filesIn(place: string, warn: Warn): Promise<Found[]> {
  const found: Found[] = [];
  for (const parent of SKILL_FOLDERS.map((name) => join(place, name))) {
    const folders = await walk(parent, (path) => existsSync(join(path, SKILL_FILE)), warn);
    found.push(...folders.map((folder) => ({ path: join(parent, folder, SKILL_FILE) })));
  }
  const commands = await walk(join(place, COMMAND_FOLDER), (path) => /\.md$/i.test(path), warn);
  return [...found, ...commands.map((command) => ({ path: join(place, COMMAND_FOLDER, command), command }))];
}

/** The wanted paths, from `folder`. It looks inside of whatever is not wanted. */
async function walk(folder: string, isWanted: (path: string) => boolean, warn: Warn, depth = 1): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (!isMissing(error)) warn(`The skills in ${folder} are left out: ${messageOf(error)}.`);
    return [];
  });
  const paths: string[] = [];
  for (const name of names.sort(compareText)) {
    // A Mac leaves a binary "._NAME" beside each file that it copies.
    if (name.startsWith("._") || SKIPPED_FOLDERS.includes(name)) continue;
    if (isWanted(join(folder, name))) paths.push(name);
    else if (depth < MAX_DEPTH)
      paths.push(...(await walk(join(folder, name), isWanted, warn, depth + 1)).map((path) => `${name}/${path}`));
  }
  return paths;
}
