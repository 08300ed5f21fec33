const setOf = (names: string): ReadonlySet<string> => new Set(names.split(/\s+/));

/** Programs that run their arguments. */
export const RUNNERS = setOf(`builtin command doas env exec find flock ionice nice nohup setsid stdbuf sudo time timeout
  watch xargs`);

/** Programs that run a line given as one argument. */
export const SHELLS = setOf("bash dash eval sh zsh");

/** Programs whose first argument may name another program. */
export const LAUNCHERS = setOf("bun bunx npx pnpm pnpx uvx yarn");

/** Subcommands and options whose next word names what runs, as in `npm run lint` and `python -m pytest`. */
export const SCRIPT_RUNNERS = setOf("run exec dlx x eval -m");

/** Programs with one job and no subcommands, so that their name alone says what a line does. */
export const SINGLE_PURPOSE = setOf(`cat df diff du echo grep head ls pwd stat tail tree wc which
  eslint flake8 jest mocha mypy phpunit pylint pyright pytest rspec tsc vitest`);

const OPEN_ENDED = /^(?:python[\d.]*|node|deno|bun|tsx|ts-node|perl|ruby|php|awk|sed|git|npm|npx|pnpm|yarn|uvx?|ssh)$/;

/** Whether what a program does depends wholly on its arguments. */
export function runsAnything(program: string): boolean {
  return RUNNERS.has(program) || SHELLS.has(program) || OPEN_ENDED.test(program);
}
