import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import { isInside, resolvePath } from "./files/paths.js";

const START_UP_FILES = [
  ".profile",
  ".bashrc",
  ".bash_profile",
  ".bash_login",
  ".bash_logout",
  ".bash_aliases",
  ".zshenv",
  ".zprofile",
  ".zshrc",
  ".zlogin",
  ".zlogout",
  ".cshrc",
  ".tcshrc",
  ".kshrc",
  ".xprofile",
  ".gitconfig",
];

/** These decide what runs or what a model is told, wherever they lie. */
const PROTECTED_NAMES = [
  ".git",
  ".gitmodules",
  ".githooks",
  ".husky",
  "AGENTS.md",
  "CLAUDE.md",
  "harness.config.json",
  ".agents",
  ".claude",
  ".mcp.json",
  ".vscode",
  ".idea",
  ".ripgreprc",
  ".envrc",
  ...START_UP_FILES,
];
const BY_LOWER_CASE = new Map(PROTECTED_NAMES.map((name) => [name.toLowerCase(), name]));

const IN_HOME = [
  ...START_UP_FILES,
  ".config/fish",
  ".config/git",
  ".config/autostart",
  ".config/systemd",
  ".config/environment.d",
  ".local/bin",
  "Library/LaunchAgents",
];

export function isProtectedName(name: string): boolean {
  return BY_LOWER_CASE.has(name.toLowerCase());
}

/** Where protected files are or would be, at the workspace's top and in the home folder. Links are not resolved. */
export function protectedPlaces(workspace: string): string[] {
  return [
    ...PROTECTED_NAMES.map((name) => join(workspace, name)),
    ...linkedGitFolder(workspace),
    ...IN_HOME.map((name) => join(homedir(), name)),
  ];
}

/** `.git` may be a file that names the folder with the hooks and the config, such as `.bare`. */
function linkedGitFolder(workspace: string): string[] {
  const path = join(workspace, ".git");
  try {
    const [, folder] = (statSync(path).isFile() && /^gitdir: (.+)/.exec(readFileSync(path, "utf8"))) || [];
    return folder ? [resolve(workspace, folder)] : [];
  } catch {
    return [];
  }
}

/** Where the places lead, by their own paths. One that holds the whole workspace is left out: the user chose to work there. */
export async function locate(workspace: string, places: readonly string[]): Promise<Map<string, string>> {
  const targets = await Promise.all(places.map((place) => resolvePath(workspace, place).catch(() => place)));
  const located = places.map((place, index) => [place, targets[index] as string] as const);
  return new Map(located.filter(([, target]) => !isInside(target, workspace)));
}

/** The first of the places that holds one of the paths, which have their links resolved. */
export async function placeOf(
  workspace: string,
  places: readonly string[],
  paths: readonly string[],
): Promise<string | undefined> {
  const located = [...(await locate(workspace, places))];
  return located.find(([, target]) => paths.some((path) => isInside(target, path)))?.[0];
}

/** What protects one of these absolute paths from change, if anything does. */
export async function protectionOf(workspace: string, paths: readonly string[]): Promise<string | undefined> {
  const segment = paths.flatMap((path) => relative(workspace, path).split(sep)).find(isProtectedName);
  if (segment) return BY_LOWER_CASE.get(segment.toLowerCase());
  // Where AGENTS.md is a link, a change to its target is a change to it.
  const place = await placeOf(workspace, protectedPlaces(workspace), paths);
  return place && (isInside(workspace, place) ? relative(workspace, place) : place);
}
