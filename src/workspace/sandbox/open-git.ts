import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../files/paths.js";
import { quoted } from "../process/quote.js";
import type { HelperWork } from "./protocol.js";
import type { Repository } from "./repository.js";

/** In git's folder, these decide what git runs later, when it is outside the sandbox. */
const STAY_CLOSED = [
  ...["config", "config.worktree", "hooks", "info", "commondir", "gitdir", "objects/info/alternates"],
  ...["modules", "worktrees", "remotes", "branches", "rebase-merge", "rebase-apply", "sequencer"],
];

/** The places that a command which stages or commits still can't change, whether or not they exist. */
export function closedPlaces({ gitDir, commonDir }: Repository): string[] {
  const places = [...new Set([gitDir, commonDir])].flatMap((folder) => STAY_CLOSED.map((name) => join(folder, name)));
  const siblings = (folder: string): string[] => readdirSync(folder).map((name) => join(folder, name));
  return places
    .flatMap((place) => (isInside(place, gitDir) && existsSync(place) ? siblings(place) : [place]))
    .filter((place) => place !== gitDir);
}

/** A bash function in git's place. Upkeep would go on in the background, and die halfway with the sandbox. */
export function writingGitFunction(purpose: NonNullable<HelperWork["writesGit"]>): string {
  const settings = ["gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false"];
  if (purpose === "stage") settings.push("core.hooksPath=/dev/null");
  return `git() { command git ${settings.map((each) => `-c ${each}`).join(" ")} "$@"; }`;
}

/**
 * On Linux a hidden file is a device, which git refuses to stage. The first line marks those that are tracked as
 * unchanged, and notes them in the file `list`. The second takes the marks off again.
 */
export function markingLines(secrets: readonly string[], list: string): [mark: string, unmark: string] {
  const git = "git -c core.fsmonitor=false -c core.hooksPath=/dev/null --literal-pathspecs";
  const update = (flag: string): string =>
    `[ ! -s ${quoted(list)} ] || ${git} update-index ${flag} -z --stdin < ${quoted(list)}`;
  const unmarked = `${git} ls-files -v -z -- ${secrets.map(quoted).join(" ")} | sed -zn 's/^H //p' > ${quoted(list)}`;
  return [`${unmarked}; ${update("--assume-unchanged")}`, update("--no-assume-unchanged")];
}
