/** What is known of a program's options, or of a subcommand's. It spares questions, and no denial depends on it. */
export interface ProgramOptions {
  /** The first spelling of each listed option, by any of its spellings. */
  readonly names: ReadonlyMap<string, string>;
  /** The first spellings of the options that take the next word as their value. The other listed ones take none. */
  readonly valued: ReadonlySet<string>;
}

/** An option's spellings are joined by `|`, and a last `=` says that it takes a value. */
const LISTS: Readonly<Record<string, string>> = {
  rm: "--recursive|-r|-R --force|-f --dir|-d --verbose|-v -i -I --interactive --no-preserve-root",
  chmod: "--recursive|-R --verbose|-v --changes|-c --silent|--quiet|-f",
  chown: "--recursive|-R --verbose|-v --changes|-c --silent|--quiet|-f --no-dereference|-h",
  git: `-C= -c= --git-dir= --work-tree= --namespace= --config-env= --paginate|-p --no-pager|-P --bare
    --no-optional-locks --literal-pathspecs --no-replace-objects`,
  "git push": `--force|-f --force-with-lease --delete|-d --set-upstream|-u --dry-run|-n --quiet|-q --verbose|-v
    --push-option|-o= --repo= --all|--branches --mirror --prune --tags --follow-tags --no-verify`,
  "git commit": `--message|-m= --file|-F= --reuse-message|-C= --reedit-message|-c= --author= --date= --all|-a --amend
    --no-verify|-n --no-edit --allow-empty --signoff|-s --quiet|-q --verbose|-v`,
  "git reset": "--hard --soft --mixed --merge --keep --quiet|-q --patch|-p",
  "git clean": "--force|-f -d -x -X --dry-run|-n --quiet|-q --interactive|-i --exclude|-e=",
  "git add": "--all|-A --force|-f --update|-u --patch|-p --dry-run|-n --verbose|-v --intent-to-add|-N",
  "git checkout": "--force|-f -b= -B= --quiet|-q --patch|-p --detach|-d --ours --theirs",
};

const KNOWN = new Map(Object.entries(LISTS).map(([command, list]) => [command, parseList(list)]));

/** `command` is a program's name, with its subcommand if it has one. */
export function optionsOf(command: string): ProgramOptions | undefined {
  return KNOWN.get(command);
}

function parseList(list: string): ProgramOptions {
  const names = new Map<string, string>();
  const valued = new Set<string>();
  for (const entry of list.split(/\s+/)) {
    const [name = "", ...others] = entry.replace(/=$/, "").split("|");
    for (const spelling of [name, ...others]) names.set(spelling, name);
    if (entry.endsWith("=")) valued.add(name);
  }
  return { names, valued };
}
