import { parseCommandLine, type Words } from "../../workspace/command-line.js";
import type { HelperWork } from "../../workspace/sandbox/protocol.js";
import { readGitConfig, repositoryOf } from "../../workspace/sandbox/repository.js";
import { gitArguments, isLookingCommand } from "./looking.js";

const WRITES_INDEX = ["add", "rm", "mv", "commit"];

/**
 * What a line needs git's folder for. `stage`: it holds only `git add` and commands that look. Undefined also where
 * the sandbox can't do the work, so that the user is offered to run it outside.
 */
export async function gitWriteOf(line: string, workspace: string): Promise<HelperWork["writesGit"]> {
  if (!line.includes("git")) return undefined;
  const { form, commands, hasJob } = await parseCommandLine(line);
  const subcommands = commands.map(subcommandOf);
  const writes = subcommands.some((name) => WRITES_INDEX.includes(name));
  if (!writes || hasJob || typeof repositoryOf(workspace) !== "object") return undefined;
  if (form === "plain" && commands.every((words) => gitArguments(words)[0] === "add" || isLookingCommand(words)))
    return "stage";
  // The keys that sign a commit are hidden in the sandbox.
  const signs =
    subcommands.includes("commit") &&
    (commands.some((words) => words.includes("-S") || words.includes("--gpg-sign")) ||
      (await readGitConfig(workspace, ["--type=bool", "commit.gpgSign"])).trim() === "true");
  return signs ? undefined : "commit";
}

/** Also past settings, as in `git -c user.name=A commit`. */
function subcommandOf(words: Words): string {
  const args = gitArguments(words);
  return args.find((word, at) => !word.startsWith("-") && args[at - 1]?.toLowerCase() !== "-c") ?? "";
}
